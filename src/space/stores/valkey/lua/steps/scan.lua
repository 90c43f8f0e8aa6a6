--[[
  Reads one page of candidates in the order of their ranges, for the caller to test.

  JSON     type; ranges; limit; ids, to look up beside the ranges; whole (only `limit` ends the page, whatever its bytes);
           the terms of 4-views.lua

  Result: the records of the ranges and of the ids; the held ones; how many ranges are through; the last member read;
          the partition's clock; the foreign records.
  Guarantee: changes nothing. One page is one moment.
]]

function steps.scan()
  local t, members, rangeOf, through = tableOf(call.type), {}, {}, 0
  for _, range in ipairs(call.ranges) do
    for _, member in ipairs(membersIn(t, range, call.limit - #members)) do
      push(members, member)
      push(rangeOf, through)
    end
    if #members == call.limit then break end
    through = through + 1
  end
  local free, done = pageOf(t, idsOfMembers(members), call.whole and math.huge or PAGE_BYTES)
  if done < #members then through = rangeOf[done] end
  for _, record in ipairs((pageOf(t, call.ids, math.huge))) do push(free, record) end
  local held = #call.ranges > 0 and pageOf(t, idsWorthALook(t), math.huge) or {}
  return { free, held, through, members[done] or '', digits(state.clock), foreignRecords(t) }
end
