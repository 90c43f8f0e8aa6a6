--[[
  What several steps need of both the records and the parkings.
]]

local function park(t, record, containerName, details)
  store(t, record, nil, 'parked')
  charge(record, 1)
  state.size = state.size + 1
  addParking(containerName, t.name, details, record)
end

local function hasEntries(name)
  return redis.call('EXISTS', prefix .. 'entries:' .. name, prefix .. 'pending:' .. name) > 0 or figureOf(name, 'parked') > 0
end
