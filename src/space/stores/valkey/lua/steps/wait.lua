--[[
  Records which entries a call of a transaction is waiting for, or that it waits no longer.

  JSON     id, of the transaction; wait, a number for the call;
           entries: [[type, id], …], or none; reads: the access of a read, which not every lock keeps waiting

  Result: the place, from 1, of an entry over which the transaction would wait for itself by way of others, or nothing.
  Guarantee: only the wait that closes a circle is refused, and none of that transaction's waits count from then on.
]]

local function holdersOf(entry, waiter, reads)
  local slot, holders = slotsOf(tableOf(entry[1]), { entry[2] })[1], {}
  if not slot.kind or (reads and not delays(slot, reads)) then return holders end
  for holder in string.gmatch(slot.owner, '[^,]+,') do
    if holder ~= waiter then push(holders, holder) end
  end
  return holders
end

local function leadsToCaller(holders, met)
  for _, holder in ipairs(holders) do
    if holder == call.id then return true end
    if not met[holder] then
      met[holder] = true
      for _, packed in ipairs(redis.call('HVALS', prefix .. 'waits:' .. holder)) do
        local entries, reads = cmsgpack.unpack(packed)
        for _, entry in ipairs(entries) do
          for _, other in ipairs(holdersOf(entry, holder, reads)) do push(holders, other) end
        end
      end
    end
  end
end

function steps.wait()
  local key, met = prefix .. 'waits:' .. call.id, {}
  if not (call.entries and redis.call('ZSCORE', prefix .. 'transactions', call.id)) then
    redis.call('HDEL', key, call.wait)
    return
  end
  for place, entry in ipairs(call.entries) do
    if leadsToCaller(holdersOf(entry, call.id, call.reads), met) then
      redis.call('DEL', key)
      return { place }
    end
  end
  redis.call('HSET', key, call.wait, cmsgpack.pack(call.entries, call.reads or false))
end
