--[[
  Says of which ranges to record a type's departures from now on.

  JSON     type; index, what its keys start with; keeps, to do nothing if the type is watched already
  Records  the members of `ranges:TYPE`
]]

function steps.watch(args)
  if call.keeps and state['watch:' .. call.type] then return end
  push(queue('HSET', 'state'), 'watch:' .. call.type, call.index)
  push(queue('HSET', 'state'), 'watches', '1')
  push(queue('ZREMRANGEBYLEX', 'ranges:' .. call.type), '-', '+')
  for at = 3, #args do push(queue('ZADD', 'ranges:' .. call.type), '0', args[at]) end
end
