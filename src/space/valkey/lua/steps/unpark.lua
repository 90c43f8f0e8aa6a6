--[[
  Replays or discards parked entries, each id at most once.

  JSON     replay
  Records  for each entry: stamp, id, tail

  Result: how many have left their lot; each lot and its size.
  Guarantee: a replay never replaces a newer version. It stays parked while its id is held or a unique value is in use.
]]

local function replay(t, record)
  local slot = slotsOf(t, { record.id })[1]
  if slot.committed and slot.committed.stamp > record.stamp then return true end
  if slot.kind or rivalOf(t, record) then return false end
  markRedelivered(record)
  admit(t, record)
  if slot.committed then unlist(t, slot.committed) end
  store(t, slot.committed, record)
  return true
end

function steps.unpark(args)
  local count, growth = 0, {}
  for at = 3, #args, 3 do
    local parking = redis.call('HGET', prefix .. 'parked', args[at])
    if parking then
      local lot, name, text = string.match(parking, '^([^\3]*)\3([^\3]*)\3[^\3]*\3(.*)')
      local t, record = tableOf(name), withTail(parse(args[at + 1], text), args[at + 2])
      if not call.replay or replay(t, record) then
        push(queue('HDEL', 'parked'), record.stamp)
        charge(record, -1)
        touch(record)
        wakeFinders(t)
        state.size, growth[lot], count = state.size - 1, (growth[lot] or 0) - 1, count + 1
      end
    end
  end
  return { count, resizeLots(growth) }
end
