--[[
  The heartbeat of a process: renews or seeks the primary's lease, and reads the partition's figures.

  JSON     process; lease (ms); pauses: { type: reason }, or none;
           from a process that serves the partition: token; loads, if it has a data source or an endpoint; capacity and capacityBytes, or empty

  Result: 1 if the token holds the lease; the revision of the types; each container and how many it has parked.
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
  -- A primary of format 1 leaves this behind.
  push(fields, 'renewedBy', call.token)
  if call.loads then return state.plain and push(queue('HDEL', 'state'), 'plain') end
  push(fields, 'plain', '1')
  if state.lost and not state.outbox then push(queue('HDEL', 'state'), 'lost') end
end

function steps.beat()
  if not isReadOnly then
    if call.token then seekLease() end
    renewPauses(call.pauses)
    redis.call('ZREMRANGEBYSCORE', prefix .. 'touched', '-inf', digits(now * 1000 - TOUCH_MEMORY))
  end
  local isPrimary = call.token and call.token == state.primary
  return { isPrimary and 1 or 0, revision(), redis.call('HGETALL', prefix .. 'lots') }
end
