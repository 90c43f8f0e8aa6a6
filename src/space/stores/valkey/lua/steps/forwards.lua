--[[
  Reads how the queues of forwarded writes stand.

  Result: the partitions for which something waits; how many writes have ever arrived; how many of those wait.
  Guarantee: changes nothing.
]]

function steps.forwards()
  local waiting = redis.call('HLEN', prefix .. 'entries:' .. INCOMING)
  return { redis.call('SMEMBERS', prefix .. 'destinations'), figureOf(INCOMING, 'written'), waiting }
end
