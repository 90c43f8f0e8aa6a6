--[[
  Brings a partition from format 1 to format 2, in place, ahead of any step. It runs again whenever a process that
  knows only format 1 has changed the partition since, which `state.counted` tells.
]]

local function parkedByType()
  local counts = {}
  for _, parking in ipairs(redis.call('HVALS', prefix .. 'parked')) do
    local name = string.match(parking, '^[^\3]*\3([^\3]*)')
    counts[name] = (counts[name] or 0) + 1
  end
  return counts
end

-- What the ledger does not explain counts as written, or as taken.
local function balance(t, parked)
  local surplus = redis.call('HLEN', prefix .. 'entries:' .. t.name) + parked - figureOf(t.name, 'written')
  for _, exit in ipairs(EXITS) do surplus = surplus + figureOf(t.name, exit) end
  count(t, surplus > 0 and 'written' or 'taken', math.abs(surplus))
  count(t, 'parked', parked - figureOf(t.name, 'parked'))
end

-- In format 1 the set has only the ids that are read.
local function share(t)
  local locks = redis.call('HGETALL', prefix .. 'holds:' .. t.name)
  for place = 1, #locks, 2 do
    if isShared(string.sub(locks[place + 1], 1, 1)) then push(queue('SADD', 'shared:' .. t.name), locks[place]) end
  end
end

local function migrate()
  if not state.schema or state.counted == fingerprint() then return end
  local parked, types = parkedByType(), redis.call('HGETALL', prefix .. 'types')
  for place = 1, #types, 2 do
    local t = tableOf(types[place])
    balance(t, parked[t.name] or 0)
    share(t)
    if string.find(types[place + 1], '"idGeneration":"implied"', 1, true) then noteKeyedBy(t, '_id') end
  end
  changed = true
  flush()
end
