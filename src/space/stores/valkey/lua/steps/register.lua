--[[
  Reads the record of a space, and makes it if there is none. KEYS[1] is that record, which no version ever moves.

  JSON     format and partitions, from a process that may create the space; loads, if its partitions start with a load;
           upgrade: [from, to], from a process that has opened the space

  Result: the recorded format, number of partitions and `loads`, or nothing.
  Guarantee: the first process decides.
]]

function steps.register()
  if call.format and redis.call('EXISTS', prefix) == 0 then
    redis.call('HSET', prefix, 'format', call.format, 'partitions', call.partitions)
  end
  if redis.call('EXISTS', prefix) == 0 then return {} end
  if call.upgrade and redis.call('HGET', prefix, 'format') == call.upgrade[1] then redis.call('HSET', prefix, 'format', call.upgrade[2]) end
  if call.loads then redis.call('HSET', prefix, 'loads', '1') end
  local record = redis.call('HMGET', prefix, 'format', 'partitions', 'loads')
  return { record[1] or '', record[2] or '', record[3] or '' }
end
