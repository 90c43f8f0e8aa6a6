--[[
  Records and the table of each type. A record is one version of an entry, laid out as record.ts says.
  Its payload is passed on as it came. Indexes list only the free entries, those that no transaction holds.
]]

-- The byte that follows a record's last index key.
local END_OF_KEYS = 3

local function parse(id, text)
  local stamp, sequence = string.sub(text, 1, 16), string.sub(text, 17, 32)
  local version, expires, bytes, group, uniques, keys =
    string.match(text, '^(%d+)\3(%d*)\3(%d+)\3([^\3]*)\3([^\3]*)\3([^\3]*)', 34)
  return {
    id = id, text = text, stamp = stamp, sequence = sequence, version = version,
    expires = expires, bytes = bytes, group = group, uniques = uniques, keys = keys,
  }
end

-- An entry's origin is the sequence number that it was first written under. If a transaction takes it and writes it
-- again, it gets a new number, and keeps its origin as its first index key.
local ORIGIN = 'm:'

local function originOf(record)
  return string.match(record.keys, '^m:(%d+)') or record.sequence
end

-- A client's tail, for the version of `record`'s entry that has this sequence number.
local function keepingOrigin(tail, record, sequence)
  if not record or originOf(record) == sequence then return tail end
  local at = string.match(tail, '^%d+\3[^\3]*\3[^\3]*\3()')
  return string.sub(tail, 1, at - 1) .. ORIGIN .. originOf(record) .. '\2' .. string.sub(tail, at)
end

-- The same version under a tail that was made for the indexes of today.
local function withTail(record, tail)
  return parse(record.id, string.match(record.text, '^%d+\3%d*\3') .. keepingOrigin(tail, record, record.sequence))
end

local function markRedelivered(record)
  record.text = record.stamp .. record.sequence .. '1' .. string.sub(record.text, 34)
end

local function tableOf(name)
  tables[name] = tables[name] or {
    name = name, isInternal = string.sub(name, 1, 10) == 'spaceunit:', counts = {},
    put = queue('HSET', 'entries:' .. name), delete = queue('HDEL', 'entries:' .. name),
    list = queue('ZADD', 'index:' .. name), unlist = queue('ZREM', 'index:' .. name),
    lock = queue('HSET', 'holds:' .. name), unlock = queue('HDEL', 'holds:' .. name),
    newlyHeld = {}, taken = { count = 0, bytes = 0, groups = {} }, rewritten = {}, reserved = {},
  }
  return tables[name]
end

-- The revision of the types, and of the properties by which the entries of those without a declared id are keyed.
local function revision()
  return (state.schema or '') .. (state.keyed and '+' .. state.keyed or '')
end

local function noteKeyedBy(t, property)
  local field = 'keyed:' .. t.name
  if string.find(',' .. (state[field] or ''), ',' .. property .. ',', 1, true) then return end
  state[field], state.keyed = (state[field] or '') .. property .. ',', digits((state.keyed or 0) + 1)
  push(queue('HSET', 'state'), field, state[field])
  push(queue('HSET', 'state'), 'keyed', state.keyed)
  topics.types = true
end

local function wakeFinders(t)
  topics[':' .. t.name] = true
end

-- How long a group's last change is remembered, in microseconds.
local TOUCH_MEMORY = 600000000

-- Spoils the grouped searches that are under way for the record's FIFO group.
local function touch(record)
  if record and record.group ~= '' then touched[record.group] = true end
end

local function list(t, record)
  for key in string.gmatch(record.keys, '[^\2]*\2') do push(t.list, '0', key .. record.sequence .. record.id) end
  if record.expires ~= '' then push(queue('ZADD', 'leases'), record.expires, t.name .. '\2' .. record.id) end
  wakeFinders(t)
end

local function unlist(t, record)
  for key in string.gmatch(record.keys, '[^\2]*\2') do push(t.unlist, key .. record.sequence .. record.id) end
  if record.expires ~= '' then push(queue('ZREM', 'leases'), t.name .. '\2' .. record.id) end
end

local function charge(record, sign)
  state.versions = state.versions + sign
  state.bytes = state.bytes + sign * record.bytes
  if sign < 0 then topics.writers = true end
end

local function reserve(t, record)
  if record.uniques == '' then return end
  for key in string.gmatch(record.uniques, '[^\2]*\2') do
    push(queue('ZADD', 'uniques:' .. t.name), '0', key .. record.stamp .. record.id)
    t.reserved[key] = record
  end
end

-- Starts to account for a version, committed or not.
local function admit(t, record)
  charge(record, 1)
  reserve(t, record)
end

local function drop(t, record)
  charge(record, -1)
  if record.uniques == '' then return end
  for key in string.gmatch(record.uniques, '[^\2]*\2') do
    push(queue('ZREM', 'uniques:' .. t.name), key .. record.stamp .. record.id)
  end
end

-- Commits a change whose `before` is unlisted and whose `after` is admitted. Subscribers are not told of `parked`.
-- `cause` is `parked`, `replayed`, or the exit of an entry that is not simply taken.
local function store(t, before, after, cause)
  if before then drop(t, before) end
  if after then
    push(t.put, after.id, after.text)
    list(t, after)
  else
    push(t.delete, before.id)
  end
  state.size = state.size + (after and 1 or 0) - (before and 1 or 0)
  if before then count(t, after and 'replaced' or cause or 'taken', 1) end
  if after and cause ~= 'replayed' then count(t, 'written', 1) end
  if cause == 'parked' then return end
  number(t, 1)
  if not isHeard() then return end
  push(changes, t.name, cause or '')
  push(changes, before and before.text or '', after and after.text or '')
end

local function idOfMember(member)
  return string.sub(member, string.find(member, '\2', 1, true) + 17)
end

local function idsOfMembers(members)
  local ids = {}
  for place = 1, #members do ids[place] = idOfMember(members[place]) end
  return ids
end

local function addToParkedCounts(growth)
  for containerName, by in pairs(growth) do
    if redis.call('HINCRBY', prefix .. 'lots', containerName, by) == 0 then redis.call('HDEL', prefix .. 'lots', containerName) end
  end
  return redis.call('HGETALL', prefix .. 'lots')
end
