--[[
  The heartbeat of a process: renews or seeks the primary's lease, and reads the partition's figures.

  JSON     process; lease (ms); pauses: { type: reason }, or none;
           from a process that serves the partition: token; capacity and capacityBytes, or empty

  Result: 1 if the token holds the lease; the revision of the types; each container and how many it has parked;
          1 if no lease was recorded, as after a server has restarted empty.
  Guarantee: one token holds the lease. When another takes it over, the transactions of the first are rolled back.
]]

local function seekLease()
  if call.token ~= state.primary and (tonumber(state.primaryUntil) or 0) > now then return end
  if call.token ~= state.primary then rollBackFenced() end
  state.primary = call.token
  local fields = queue('HSET', 'state')
  push(fields, 'primary', call.token)
  push(fields, 'primaryUntil', digits(now + call.lease))
  push(fields, 'capacity', call.capacity)
  push(fields, 'capacityBytes', call.capacityBytes)
end

function steps.beat()
  local isBlank = call.token and not state.primary
  if not isReadOnly then
    if call.token then seekLease() end
    renewPauses(call.pauses)
    redis.call('ZREMRANGEBYSCORE', prefix .. 'touched', '-inf', digits(now * 1000 - TOUCH_MEMORY))
  end
  local isPrimary = call.token and call.token == state.primary
  return { isPrimary and 1 or 0, revision(), redis.call('HGETALL', prefix .. 'lots'), isBlank and 1 or 0 }
end
