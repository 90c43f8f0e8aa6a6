--[[
  Reads the record of a space, and makes it if there is none. KEYS[1] is that record, which no version ever moves.

  JSON     format and partitions, from a process that may create the space; loads, if its partitions start with a load;
           upgrade: [from, to], from a process that has opened the space; unit: [from, to], as JSON texts

  Result: the recorded format, number of partitions, `loads` and unit, or nothing.
  Guarantee: the first process decides. One that finds another unit than it expects changes nothing.
]]

function steps.register()
  local isNew = redis.call('EXISTS', prefix) == 0
  if isNew and not call.format then return {} end
  if isNew then redis.call('HSET', prefix, 'format', call.format, 'partitions', call.partitions) end
  local isExpected = isNew or not (call.format or call.unit and call.unit[1] ~= (redis.call('HGET', prefix, 'unit') or ''))
  if call.unit and isExpected then redis.call('HSET', prefix, 'unit', call.unit[2]) end
  if call.loads and isExpected then redis.call('HSET', prefix, 'loads', '1') end
  if call.upgrade and redis.call('HGET', prefix, 'format') == call.upgrade[1] then redis.call('HSET', prefix, 'format', call.upgrade[2]) end
  local record = redis.call('HMGET', prefix, 'format', 'partitions', 'loads', 'unit')
  return { record[1] or '', record[2] or '', record[3] or '', record[4] or '' }
end
