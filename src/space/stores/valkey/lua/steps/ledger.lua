--[[
  Reads the ledger, and counts what is there.

  Result: each field of the ledger and its value; for each type: its name, its entries, how many of those are taken;
          each container and how many it has parked.
  Guarantee: changes nothing. All figures are of one moment.
]]

local function takenOf(name)
  local locks, taken = redis.call('HGETALL', prefix .. 'holds:' .. name), 0
  for place = 1, #locks, 2 do
    -- A transaction may have taken what it wrote itself, which was never committed.
    if string.find(locks[place + 1], '^[TUR]') then taken = taken + redis.call('HEXISTS', prefix .. 'entries:' .. name, locks[place]) end
  end
  return taken
end

function steps.ledger()
  local present = {}
  for _, name in ipairs(redis.call('HKEYS', prefix .. 'types')) do
    push(present, { name, redis.call('HLEN', prefix .. 'entries:' .. name), takenOf(name) })
  end
  if figureOf(OUTGOING, 'written') > 0 then push(present, { OUTGOING, outgoingCount(), 0 }) end
  return { redis.call('HGETALL', prefix .. 'ledger'), present, redis.call('HGETALL', prefix .. 'lots') }
end
