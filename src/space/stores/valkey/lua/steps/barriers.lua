--[[
  Begins a grouped search: tells what may keep FIFO groups waiting.

  JSON     types; consumer (may be empty); starts, as for `parked`

  Result: the tick; the groups that the consumer's other transactions hold;
          for every other lock: type, 1 if it was claimed by group, committed record, pending record; the result of `parked`.
  Guarantee: changes no entry. Whatever touches a group later has a greater tick.
]]

function steps.barriers()
  local groups, seen, locks = {}, {}, {}
  for _, name in ipairs(call.types) do
    for _, slot in ipairs(slotsOf(tableOf(name), redis.call('HKEYS', prefix .. 'holds:' .. name))) do
      local sample = slot.committed or slot.pending
      if sample and not yields(slot) then
        if call.consumer == '' or slot.grouping ~= '\3' .. call.consumer then
          local committed, pending = slot.committed and slot.committed.text, slot.pending and slot.pending.text
          push(locks, { name, slot.grouping ~= '' and 1 or 0, committed or '', pending or '' })
        elseif not seen[sample.group] then
          seen[sample.group] = true
          push(groups, sample.group)
        end
      end
    end
  end
  local since = tick()
  push(queue('HSET', 'state'), 'clock', since)
  return { since, groups, locks, parkingsAt(call.starts) }
end
