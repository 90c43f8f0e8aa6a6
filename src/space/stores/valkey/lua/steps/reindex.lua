--[[
  Gives records the keys of indexes that are newer than they are.

  JSON     type
  Records  for each version, each id at most once: id, stamp, tail

  Result: for the first version that breaks a unique index: its record, and the key + the rival's record.
  Guarantee: a version that has been replaced meanwhile is left alone, as its successor has the keys.
]]

function steps.reindex(args)
  local t, ids = tableOf(call.type), {}
  push(queue('HSET', 'state'), 'reindexed', tick())
  for at = 3, #args, 3 do push(ids, args[at]) end
  for place, slot in ipairs(slotsOf(t, ids)) do
    local stamp = args[3 * place + 1]
    local isCommitted = slot.committed and slot.committed.stamp == stamp
    local old = isCommitted and slot.committed or slot.pending
    if old and old.stamp == stamp then
      local record = withTail(old, args[3 * place + 2])
      local rival = record.uniques ~= old.uniques and rivalOf(t, record)
      if rival then
        reset()
        return { record.text, rival }
      end
      drop(t, old)
      admit(t, record)
      push(isCommitted and t.put or queue('HSET', 'pending:' .. t.name), slot.id, record.text)
      if not slot.kind then
        -- It may have got other marks, and so other keys, since the caller read it.
        if string.sub(record.keys, 1, #old.keys) ~= old.keys then unlist(t, old) end
        list(t, record)
      end
    end
  end
end
