--[[
  Reads how full the partition is, and when a lease of some types ends.

  JSON     types: { type: true }

  Result: entries; their bytes; the entries, the bytes and the server's memory that are left, each empty if it has no limit;
          the server's memory in use; milliseconds before which no lease of those types ends, or empty.
  Guarantee: changes nothing.
]]

local function left(limit, used)
  limit = tonumber(limit)
  return limit and limit > 0 and digits(math.max(0, limit - used)) or ''
end

local function leaseLeft()
  local leases = redis.call('ZRANGE', prefix .. 'leases', 0, CHUNK - 1, 'WITHSCORES')
  for at = 1, #leases, 2 do
    if call.types[string.match(leases[at], '^[^\2]*')] or at == 2 * CHUNK - 1 then return digits(leases[at + 1] - now) end
  end
  return ''
end

function steps.survey()
  -- A login may lack this command.
  local memory = redis.pcall('INFO', 'memory')
  if type(memory) ~= 'string' then memory = '' end
  local used = tonumber(string.match(memory, '\nused_memory:(%d+)')) or 0
  return {
    digits(state.versions), digits(state.bytes), left(state.capacity, state.versions), left(state.capacityBytes, state.bytes),
    left(string.match(memory, '\nmaxmemory:(%d+)'), used), digits(used), leaseLeft(),
  }
end
