--[[
  Lists the shapes that the class of a type has had, the oldest first.

  JSON     type; shape, to add if it is new; hooked: the class has an upgrade hook

  Result: the shapes, with commas between them. An empty one stands for whatever wrote before the first was recorded.
  Guarantee: the order never changes.
]]

function steps.shapes()
  local shapes = redis.call('HGET', prefix .. 'shapes', call.type)
  if not call.shape or shapes and string.find(shapes, call.shape, 1, true) then return { shapes or '' } end
  if not shapes and (call.hooked or hasEntries(call.type)) then shapes = '' end
  shapes = shapes and shapes .. ',' .. call.shape or call.shape
  push(queue('HSET', 'shapes'), call.type, shapes)
  return { shapes }
end
