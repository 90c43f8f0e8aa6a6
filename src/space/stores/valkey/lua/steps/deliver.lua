--[[
  Appends forwarded writes to the incoming queue. The hash `delivered` has the last stamp from each sender.

  JSON     from, the sender
  Records  the items, oldest first, starting no later than the first that has not been delivered

  Result: the last stamp from that sender.
  Guarantee: each item arrives once and in order, however many processes deliver it and however often.
]]

function steps.deliver(args)
  local t, last = tableOf(INCOMING), redis.call('HGET', prefix .. 'delivered', call.from) or '0'
  for at = 3, #args do
    local item = parseItem(args[at])
    if tonumber(item.stamp) > tonumber(last) then
      local stamp = tick()
      local record = parse(item.id, stamp .. stamp .. '01\3\3' .. item.tail)
      admit(t, record)
      store(t, nil, record)
      last = item.stamp
    end
  end
  push(queue('HSET', 'delivered'), call.from, last)
  return last
end
