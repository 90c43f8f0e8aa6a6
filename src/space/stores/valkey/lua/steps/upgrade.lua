--[[
  Replaces records with their upgraded form, or parks them.

  JSON     type; lot, the name to park under
  Records  for each entry, each id at most once: id; the SHA-1 of the record that was read; the new tail, or nothing
           if it cannot be upgraded; the details of its parking, also for when the new tail breaks a unique index

  Result: the places, from 1, of those that were parked; each container and how many it has parked.
  Guarantee: a record that is held, or has changed since it was read, is left alone. Any other keeps its stamp, its
             place and its lease, and neither subscribers nor write-behind are told.
]]

function steps.upgrade(args)
  local t, ids, parked = tableOf(call.type), {}, {}
  push(queue('HSET', 'state'), 'reindexed', tick())
  for at = 3, #args, 4 do push(ids, args[at]) end
  for place, slot in ipairs(slotsOf(t, ids)) do
    local old, digest, tail, details = slot.committed, unpack(args, 4 * place, 4 * place + 2)
    if old and not slot.kind and redis.sha1hex(old.text) == digest then
      local record = tail ~= '' and withTail(old, tail)
      unlist(t, old)
      touch(old)
      if record and not rivalOf(t, record) then
        drop(t, old)
        admit(t, record)
        push(t.put, slot.id, record.text)
        list(t, record)
        touch(record)
      else
        park(t, old, call.lot, details)
        push(parked, place)
      end
    end
  end
  return { parked, addToParkedCounts(#parked > 0 and { [call.lot] = #parked } or {}) }
end
