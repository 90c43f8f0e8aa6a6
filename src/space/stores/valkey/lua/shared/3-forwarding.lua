--[[
  The queues of ../../../forwarding.ts. What is committed for another partition waits in the list `outgoing:N`, and the
  set `destinations` has each such N. An item is a stamp, an id, a space and the tail of a record.
]]

local OUTGOING, INCOMING = 'spaceunit:outgoing:1', 'spaceunit:incoming:1'

local function parseItem(item)
  local stamp, id, tail = string.match(item, '^(%d+)(%S+) (.*)')
  return { stamp = stamp, id = id, tail = tail, bytes = string.match(tail, '^%d+') }
end

-- Stamps are given here, at the commit, so that they rise along each list.
local function recordOutgoing(args)
  for at = 3, #args, 2 do
    local destination, item = args[at], tick() .. args[at + 1]
    push(queue('RPUSH', 'outgoing:' .. destination), item)
    push(queue('SADD', 'destinations'), destination)
    charge(parseItem(item), 1)
    count(tableOf(OUTGOING), 'written', 1)
  end
end

local function outgoingCount()
  local total = 0
  for _, destination in ipairs(redis.call('SMEMBERS', prefix .. 'destinations')) do
    total = total + redis.call('LLEN', prefix .. 'outgoing:' .. destination)
  end
  return total
end
