--[[
  Drops the forwarded writes that have been delivered to a partition, and reads the next.

  JSON     to; delivered, the stamp of the last one that it is known to have; max; maxBytes

  Result: when this partition began, which sets its stamps apart from those of a lost predecessor; the items, oldest first.
  Guarantee: as a durable step, it shows only commits that a fail-over cannot undo.
]]

function steps.send()
  local key, dropped, items, bytes = prefix .. 'outgoing:' .. call.to, 0, {}, 0
  while #items < call.max and bytes < call.maxBytes do
    local item = redis.call('LINDEX', key, dropped + #items)
    if not item then break end
    if tonumber(string.match(item, '^%d+')) <= call.delivered then
      charge(parseItem(item), -1)
      dropped = dropped + 1
    else
      push(items, item)
      bytes = bytes + #item
    end
  end
  if dropped > 0 then
    redis.call('LTRIM', key, dropped, -1)
    count(tableOf(OUTGOING), 'taken', dropped)
    if #items == 0 then push(queue('SREM', 'destinations'), call.to) end
    changed = true
  end
  return { digits(state.since), items }
end
