--[[
  A transaction exists from its first lock. Its journal lists the ids that it holds, a batch at a time,
  with a summary if all of the batch was simply taken.
]]

-- A summary holds only as long as no record has been given other keys.
local function keysRevision()
  return state.reindexed or ''
end

local function recordHolds()
  local holding = false
  for name, t in pairs(tables) do
    if #t.newlyHeld > 0 then
      t.taken.keysOf = keysRevision()
      local summary = t.taken.count == #t.newlyHeld and t.taken or nil
      push(queue('RPUSH', 'journal:' .. call.transaction), cmsgpack.pack({ name, t.newlyHeld, summary }))
      holding = true
    end
  end
  if not holding then return false end
  push(queue('ZADD', 'transactions'), call.left and digits(now + call.left) or 'inf', call.transaction)
  if call.fence then push(queue('SADD', 'fenced'), call.transaction) end
  return true
end

local function eachBatchOf(transaction, visit)
  for _, packed in ipairs(redis.call('LRANGE', prefix .. 'journal:' .. transaction, 0, -1)) do
    local batch = cmsgpack.unpack(packed)
    visit(batch[1], batch[2], batch[3])
  end
end

local function undo(t, slot)
  dropPending(t, slot)
  if not slot.committed then return end
  if TAKEN[slot.kind] then
    markRedelivered(slot.committed)
    if t.name == OUTBOX then noteDoubt(slot.committed) end
    push(t.put, slot.id, slot.committed.text)
  end
  list(t, slot.committed)
end

-- Ends each lock, and lets `settle` decide what becomes of its entry, unless `settleBatch` deals with all at once.
local function finish(transaction, settle, settleBatch)
  eachBatchOf(transaction, function(name, ids, summary)
    local t = tableOf(name)
    if settleBatch and summary and summary.keysOf == keysRevision() then
      settleBatch(t, ids, summary)
      ids = {}
    end
    for _, slot in ipairs(slotsOf(t, ids)) do
      if slot.owner == transaction then
        push(t.unlock, slot.id)
        if isShared(slot.kind) then push(queue('SREM', 'shared:' .. name), slot.id) end
        settle(t, slot)
      else
        push(t.lock, slot.id, 'S' .. string.gsub(slot.owner, transaction, ''))
        -- The last reader left may be waiting to take it.
        wakeFinders(t)
      end
      touch(slot.committed)
      touch(slot.pending)
    end
    if next(touched) then wakeFinders(t) end
    topics.writers = true
  end)
  push(queue('ZREM', 'transactions'), transaction)
  push(queue('SREM', 'fenced'), transaction)
  flush()
  redis.call('DEL', prefix .. 'journal:' .. transaction, prefix .. 'waits:' .. transaction)
end

local function rollBackFenced()
  for _, transaction in ipairs(redis.call('SMEMBERS', prefix .. 'fenced')) do finish(transaction, undo) end
end

-- Ends the transactions and the leases that are over. Returns false if there are too many for one call.
local function catchUp()
  for _, transaction in ipairs(redis.call('ZRANGEBYSCORE', prefix .. 'transactions', '-inf', digits(now))) do
    finish(transaction, undo)
  end
  local due = redis.call('ZRANGEBYSCORE', prefix .. 'leases', '-inf', digits(now), 'LIMIT', 0, CHUNK)
  for _, member in ipairs(due) do
    local name, id = string.match(member, '^([^\2]*)\2(.*)')
    local t = tableOf(name)
    local record = slotsOf(t, { id })[1].committed
    unlist(t, record)
    store(t, record, nil, 'expired')
  end
  if #due > 0 then flush() end
  return #due < CHUNK
end
