--[[
  Replays or discards parked entries, each id at most once.

  JSON     replay
  Records  for each entry: stamp, id, tail

  Result: how many are back in the space, or discarded; each container and how many it has parked.
  Guarantee: a replayed entry has no lease. One that a newer version supersedes leaves as replaced.
             It stays parked while its id is held or a unique value is in use.
]]

-- What has become of the entry, or nothing if it stays parked.
local function replay(t, record)
  local slot = slotsOf(t, { record.id })[1]
  if slot.committed and slot.committed.stamp > record.stamp then return 'replaced' end
  if slot.kind or rivalOf(t, record) then return end
  record = parse(record.id, (string.gsub(record.text, '\3%d*\3', '\3\3', 1)))
  markRedelivered(record)
  admit(t, record)
  if slot.committed then unlist(t, slot.committed) end
  store(t, slot.committed, record, 'replayed')
  return 'replayed'
end

function steps.unpark(args)
  local done, growth = 0, {}
  for at = 3, #args, 3 do
    local parking = redis.call('HGET', prefix .. 'parked', args[at])
    if parking then
      local containerName, name, text = string.match(parking, '^([^\3]*)\3([^\3]*)\3[^\3]*\3(.*)')
      local t, parked = tableOf(name), parse(args[at + 1], text)
      local record = withTail(parked, args[at + 2])
      local fate = not call.replay and 'discarded' or replay(t, record)
      if fate then
        removeParking(containerName, name, parked)
        charge(record, -1)
        touch(record)
        wakeFinders(t)
        count(t, 'parked', -1)
        if fate ~= 'replayed' then count(t, fate, 1) end
        if fate ~= 'replaced' then done = done + 1 end
        state.size, growth[containerName] = state.size - 1, (growth[containerName] or 0) - 1
      end
    end
  end
  flush()
  -- A process of format 1 leaves members behind.
  if redis.call('EXISTS', prefix .. 'parked') == 0 then redis.call('DEL', prefix .. 'parked-index') end
  return { done, addToParkedCounts(growth) }
end
