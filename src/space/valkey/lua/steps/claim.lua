--[[
  Takes the first free entries in a range of an index, for a template that the range answers exactly.

  JSON     type; range: [min, max]; max

  Result: the records.
  Guarantee: each entry goes to one caller. Under a transaction it is hidden until that ends; else it is removed.
]]

function steps.claim()
  local t, records = tableOf(call.type), {}
  local members = redis.call('ZRANGEBYLEX', prefix .. 'index:' .. t.name, call.range[1], call.range[2], 'LIMIT', 0, call.max)
  for place, slot in ipairs(slotsOf(t, idsOfMembers(members), true)) do
    acquire(t, slot, 'take')
    records[place] = slot.committed.text
  end
  return records
end
