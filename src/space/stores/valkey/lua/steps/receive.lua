--[[
  Claims the oldest forwarded writes for a transaction that will apply them.

  JSON     max; loads, if the partition starts with a load

  Result: as for `claim`.
  Guarantee: one transaction at a time has any, which keeps them in order. None has any before the load has ended.
]]

function steps.receive()
  if (call.loads and not isReady()) or redis.call('EXISTS', prefix .. 'holds:' .. INCOMING) == 1 then return end
  call.type, call.range = INCOMING, { '[0:', '(0:~' }
  return steps.claim()
end
