--[[
  Has write-behind send entries again, as other changes of their ids may have been stored after theirs.

  JSON     type
  Records  for each id: the id, and the record that its row may have

  Result: the places, from 1, of the ids that are here.
  Guarantee: changes no entry. What it records is in order with the changes that this partition makes.
]]

function steps.restate(args)
  local t, ids, present = tableOf(call.type), {}, {}
  for at = 3, #args, 2 do push(ids, args[at]) end
  for place, text in ipairs(fetch('entries:' .. t.name, ids)) do
    if text then
      push(present, place)
      if isRecorded(t) then recordChange(t, parse(ids[place], args[2 * place + 2]), parse(ids[place], text), true) end
    end
  end
  return present
end
