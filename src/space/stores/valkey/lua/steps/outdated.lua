--[[
  Reads free entries that an earlier shape of their class has written.

  JSON     type; ranges, of the index of shapes; max

  Result: the records.
  Guarantee: changes nothing.
]]

function steps.outdated()
  local ids = {}
  for _, range in ipairs(call.ranges) do
    local members = redis.call('ZRANGEBYLEX', prefix .. 'index:' .. call.type, range[1], range[2], 'LIMIT', 0, call.max - #ids)
    for _, member in ipairs(members) do push(ids, idOfMember(member)) end
  end
  return #ids > 0 and fetch('entries:' .. call.type, ids) or {}
end
