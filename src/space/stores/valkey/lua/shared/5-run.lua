--[[
  What surrounds every step.

  KEYS[1]  the partition's key prefix
  ARGV[1]  "<connection> <pipeline> <place> <ms to keep the receipt>" for a step that must apply once, else empty
  ARGV[2]  JSON: the step's own arguments, and
             schema       the revision of the types that the caller worked from
             declarations the same, from a step that does not depend on what entries are keyed by
             transaction  its id, with `left` (ms until it expires) and `begun` (it is known to hold something)
             fence        the token under which the caller is primary
  ARGV[3…] records, for the steps that take some
  last     what the caller knows of the partition's history, or empty for a key that is no partition

  Reply: status, entries in the partition, 1 if the transaction gained locks, the step's result, the Mark of history.ts.
  With a status other than `ok` the step has not run: `again`, `stale` (schema), `deposed` (fence), `gone` (transaction).
  A step whose result is records that it now holds also returns their type and ids, which its receipt keeps instead.
]]

local steps = {}
-- Set for a step that runs while the server refuses writes. What is overdue then stays until it takes them again.
local isReadOnly
-- The step was sent before its process knew of a loss, and may have to wait for a load.
local isOutdated

local function obstacle()
  if isOutdated then return 'again' end
  if not isReadOnly then
    migrate()
    if not catchUp() then return 'again' end
  end
  if call.fence and call.fence ~= state.primary then return 'deposed' end
  if call.begun and not redis.call('ZSCORE', prefix .. 'transactions', call.transaction) then return 'gone' end
  if call.schema and call.schema ~= revision() then return 'stale' end
  if call.declarations and call.declarations ~= (state.schema or '') then return 'stale' end
end

-- Notes are records about entries, and not entries.
local function entryCount()
  return state.size - redis.call('HLEN', prefix .. 'entries:spaceunit:note:1')
end

local function perform(step, args)
  now = serverTime()
  call = cjson.decode(args[2])
  changed = false
  reset()
  local status = obstacle()
  if status then return { status, entryCount(), 0, {} } end
  local before = revision()
  local result, held = step(args)
  local holding = recordHolds()
  flush()
  if state.wasFormat1 and revision() ~= before then implyIds() end
  return { 'ok', entryCount(), holding and 1 or 0, result or {} }, held
end

local function receiptOf(reply, held)
  return cmsgpack.pack(held and { reply[1], reply[2], reply[3], held, call.transaction } or reply)
end

-- Nobody can have changed a record that the transaction still holds.
local function replyOf(receipt)
  local status, size, holding, result, transaction = unpack(cmsgpack.unpack(receipt))
  if not transaction then return { status, size, holding, result } end
  local locks = fetch('holds:' .. result.type, result.ids)
  for place = 1, #locks do
    if not (locks[place] and string.find(locks[place], transaction, 2, true)) then return { 'gone', size, 0, {} } end
  end
  return { status, size, holding, fetch('entries:' .. result.type, result.ids) }
end

-- A connection has one pipeline in flight, so it needs the receipts of that one alone.
local function performOnce(step, args)
  local connection, pipeline, place, keep = string.match(args[1], '(%S+) (%d+) (%d+) (%d+)')
  local key = prefix .. 'receipts:' .. connection
  local known = redis.call('HMGET', key, 'pipeline', place)
  local age = (tonumber(known[1]) or 0) - pipeline
  -- It was held up on a connection that its sender has given up.
  if age > 0 then return { 'again', 0, 0, {} } end
  local receipt = age == 0 and known[2]
  local reply, held
  if receipt then reply = replyOf(receipt) else reply, held = perform(step, args) end
  if age < 0 then redis.call('DEL', key) end
  -- A repeat writes as well, or the WAIT after it would have nothing to wait for.
  redis.call('HSET', key, 'pipeline', pipeline)
  if reply[1] == 'ok' then redis.call('HSET', key, place, receipt or receiptOf(reply, held)) end
  redis.call('PEXPIRE', key, keep)
  return reply
end

local function run(mode, name, keys, args)
  prefix, isReadOnly, isOutdated = keys[1], mode == 'read', false
  if name == 'check' then return steps.check(args) end
  local known, isDurable, history, isLoss = table.remove(args), args[1] ~= '', nil, nil
  if known ~= '' then history, isLoss, isOutdated = followHistory(known, isReadOnly) end
  local reply = (isDurable and performOnce or perform)(steps[name], args)
  if history then reply[5] = { history, isDurable and redis.call('HINCRBY', prefix .. 'state', 'steps', 1) or 0, isLoss } end
  return reply
end
