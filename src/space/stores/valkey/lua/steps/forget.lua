--[[
  Deletes records of departures.

  JSON     type; way
  Records  for each: its field, and the stamp of the version that left

  Guarantee: the record of a later departure stays.
]]

function steps.forget(args)
  local key, fields = call.way .. ':' .. call.type, {}
  for at = 3, #args, 2 do push(fields, args[at]) end
  for place, text in ipairs(fetch(key, fields)) do
    if text and string.sub(text, 1, 16) == args[2 * place + 2] then push(queue('HDEL', key), fields[place]) end
  end
end
