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

-- A process of format 1 finds an entry's id only by its type's description. One of format 2 passes over an implied id.
local function implyIds()
  local implied = false
  for field, properties in pairs(state) do
    local name = string.match(field, '^keyed:(.*)')
    local description = name and redis.call('HGET', prefix .. 'types', name)
    if description and not cjson.decode(description).idProperty then
      local id = '{"idProperty":"' .. string.match(properties, '^[^,]*') .. '","idGeneration":"implied",'
      push(queue('HSET', 'types'), name, id .. string.sub(description, 2))
      implied = true
    end
  end
  if not implied then return end
  state.schema, topics.types = tick(), true
  push(queue('HSET', 'state'), 'schema', state.schema)
  flush()
end

local function hasOlderPrimary()
  return state.primary and state.primary ~= state.renewedBy
end

local function migrate()
  local hasChanged = state.schema and state.counted ~= fingerprint()
  if not state.wasFormat1 and (hasChanged or hasOlderPrimary()) then
    state.wasFormat1 = '1'
    redis.call('HSET', prefix .. 'state', 'wasFormat1', '1')
    implyIds()
  end
  if not hasChanged then return end
  local parked, types = parkedByType(), redis.call('HGETALL', prefix .. 'types')
  for place = 1, #types, 2 do
    local t = tableOf(types[place])
    balance(t, parked[t.name] or 0)
    share(t)
    local description = cjson.decode(types[place + 1])
    if description.idGeneration == 'implied' then noteKeyedBy(t, description.idProperty) end
  end
  changed = true
  flush()
end
