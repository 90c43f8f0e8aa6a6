--[[
  Reads one page of entries in the order of their origins (see 2-records.lua), which no update changes.

  JSON     type; start: what the members of an index range in write order begin with;
           after and upTo: the origins that are wanted; the terms of 4-views.lua

  Result: the records; the origin up to which the page goes; the foreign records.
  Guarantee: changes nothing. An entry that stays in the range is in exactly one page of a traversal.
]]

local LARGEST_PAGE = 2000

function steps.traverse()
  local t, after, upTo = tableOf(call.type), tonumber(call.after), tonumber(call.upTo)
  local idAt = {}
  for _, start in ipairs({ call.start .. '\2', ORIGIN }) do
    local range = { string.format('[%s%016d', start, after + 1), string.format('(%s%016d', start, upTo + 1) }
    for place, member in ipairs(membersIn(t, range, LARGEST_PAGE)) do
      local origin = tonumber(string.sub(member, #start + 1, #start + 16))
      idAt[origin] = idOfMember(member)
      if place == LARGEST_PAGE then upTo = origin end
    end
  end
  for _, slot in ipairs(slotsOf(t, idsWorthALook(t))) do
    local record = visible(slot, call.access)
    if record then idAt[tonumber(originOf(record))] = slot.id end
  end

  local origins, ids = {}, {}
  for origin in pairs(idAt) do
    if origin > after and origin <= upTo then push(origins, origin) end
  end
  table.sort(origins)
  for place, origin in ipairs(origins) do ids[place] = idAt[origin] end
  -- An entry that was taken and written again is also listed under its new sequence number.
  local records, done = pageOf(t, ids, PAGE_BYTES, function(record, place) return tonumber(originOf(record)) == origins[place] end)
  return { records, digits(done < #ids and origins[done] or upTo), foreignRecords(t) }
end
