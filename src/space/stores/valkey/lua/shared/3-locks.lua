--[[
  What open transactions have done to each id. A lock is a letter, its owner, and for a grouped claim \3 and the consumer.
    T taken    U taken for updating    W written    R taken, then written
    X read exclusively    S read, by all the transactions that it lists
  A transaction's id ends in a comma, so the only reader of an entry equals its owner.
  The set `shared` has the held ids that are not T, which are those that others may still read.
]]

local EXCLUSIVE = { take = true, ['exclusive-read'] = true }
local TAKEN = { T = true, U = true, R = true }

-- The record and the lock of each id, as text.
local function stored(t, ids)
  local hasLocks = #ids > 0 and redis.call('EXISTS', prefix .. 'holds:' .. t.name) == 1
  return fetch('entries:' .. t.name, ids), hasLocks and fetch('holds:' .. t.name, ids) or {}
end

-- An id's `committed` version, its lock, and the version `pending` on the holder's commit.
local function slotOf(t, id, text, held)
  local committed = text and parse(id, text) or nil
  local slot = { id = id, committed = committed, pending = committed }
  if not held then return slot end
  slot.kind, slot.owner, slot.grouping = string.match(held, '^(.)([^\3]*)(.*)')
  if slot.kind == 'T' or slot.kind == 'U' then
    slot.pending = nil
  elseif slot.kind == 'W' or slot.kind == 'R' then
    slot.pending = parse(id, redis.call('HGET', prefix .. 'pending:' .. t.name, id))
  end
  return slot
end

local function slotsOf(t, ids)
  local slots, texts, locks = {}, stored(t, ids)
  for place, id in ipairs(ids) do slots[place] = slotOf(t, id, texts[place], locks[place]) end
  return slots
end

-- Whether the caller may write, take or exclusively read the entry.
local function yields(slot)
  return not slot.kind or slot.owner == call.transaction
end

-- The visibility table.
local function visible(slot, access)
  local record
  if yields(slot) or access == 'dirty-read' then
    record = slot.pending
  elseif access == 'look' then
    record = slot.kind ~= 'T' and slot.committed
  elseif not EXCLUSIVE[access] and (access == 'read-committed' or slot.kind == 'S') then
    record = slot.committed
  end
  if record and (record.expires == '' or tonumber(record.expires) > now) then return record end
end

-- Whether the lock keeps a read of another transaction from an entry that exists and is not taken.
local function delays(slot, access)
  return slot.committed and slot.kind ~= 'T' and (slot.kind ~= 'S' or EXCLUSIVE[access])
end

local function isShared(kind)
  return kind ~= nil and kind ~= 'T'
end

local function dropPending(t, slot)
  if slot.kind ~= 'W' and slot.kind ~= 'R' then return end
  push(queue('HDEL', 'pending:' .. t.name), slot.id)
  drop(t, slot.pending)
end

local function lock(t, slot, kind, grouping)
  local isMine = slot.kind and string.find(slot.owner, call.transaction, 1, true)
  if not isMine then push(t.newlyHeld, slot.id) end
  if not slot.kind and slot.committed then unlist(t, slot.committed) end
  touch(slot.committed)
  if isShared(kind) ~= isShared(slot.kind) then push(queue(kind == 'T' and 'SREM' or 'SADD', 'shared:' .. t.name), slot.id) end
  if kind == 'S' then
    if isMine then return end
    return push(t.lock, slot.id, 'S' .. (slot.owner or '') .. call.transaction)
  end
  push(t.lock, slot.id, kind .. call.transaction .. (grouping or slot.grouping or ''))
end

-- Sums up free entries that are taken, so that a commit need not read them again. One with unique keys it must.
local function noteTaken(t, bytes, group, uniques)
  if uniques ~= '' then return end
  local taken = t.taken
  taken.count, taken.bytes, taken.shared = taken.count + 1, taken.bytes + bytes, call.updating
  if group ~= '' then taken.groups[group] = true end
end

-- Does what `access` asks to an entry that the caller may see.
local function acquire(t, slot, access, grouping)
  if not call.transaction then
    unlist(t, slot.committed)
    store(t, slot.committed, nil)
  elseif access == 'take' then
    if not slot.kind then noteTaken(t, slot.committed.bytes, slot.committed.group, slot.committed.uniques) end
    dropPending(t, slot)
    lock(t, slot, call.updating and 'U' or 'T', grouping)
  elseif access == 'exclusive-read' then
    lock(t, slot, slot.kind ~= 'S' and slot.kind or 'X', grouping)
  else
    lock(t, slot, 'S')
  end
end

-- Another entry's record with one of this one's unique keys, unless the caller itself is doing away with it.
local function rivalOf(t, record)
  if record.uniques == '' then return end
  for key in string.gmatch(record.uniques, '[^\2]*\2') do
    if t.reserved[key] and t.reserved[key].id ~= record.id then return key .. t.reserved[key].text end
    for _, member in ipairs(redis.call('ZRANGEBYLEX', prefix .. 'uniques:' .. t.name, '[' .. key, '(' .. key .. '~')) do
      local stamp, id = string.sub(member, #key + 1, #key + 16), string.sub(member, #key + 17)
      if id ~= record.id and not t.rewritten[id] then
        local slot = slotsOf(t, { id })[1]
        local isPending = slot.pending and slot.pending.stamp == stamp
        if isPending or not yields(slot) then return key .. (isPending and slot.pending or slot.committed).text end
      end
    end
  end
end
