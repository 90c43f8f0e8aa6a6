--[[
  Has write-behind send entries again, as other changes of their ids may have been stored after theirs.

  JSON     type; late: the caller's own batch may have come late, so an id that has left gets its last change again
  Records  for each id: the id, and the record that its row may have

  Result: the places, from 1, of the ids that are here.
  Guarantee: changes no entry. What it records is in order with the changes that this partition makes.
]]

function steps.restate(args)
  local t, ids, present = tableOf(call.type), {}, {}
  for at = 3, #args, 2 do push(ids, args[at]) end
  for place, text in ipairs(fetch('entries:' .. t.name, ids)) do
    local id = ids[place]
    if text then push(present, place) end
    local doubt = not text and call.late and doubtOf((groupOf(t, id)))
    local last = text or doubt and string.sub(doubt, 17)
    if last and isRecorded(t) then
      recordChange(t, parse(id, args[2 * place + 2]), last ~= '' and parse(id, last) or nil, true)
    end
  end
  return present
end
