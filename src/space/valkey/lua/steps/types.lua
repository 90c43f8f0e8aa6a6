--[[
  Reads the types of the partition, after changing some.

  JSON     types: { name: description }, with `revision`, the new one; empty: types that must have no entries

  Result: the revision; each name and its description; the first type of `empty` that has entries.
  Guarantee: a change applies only to the revision that it was made from (`schema`). From then on,
             every step that was prepared for the older one is refused, so no write can miss a new index.
]]

function steps.types()
  for _, name in ipairs(call.empty or {}) do
    if redis.call('EXISTS', prefix .. 'entries:' .. name, prefix .. 'pending:' .. name) > 0 then return { '', {}, name } end
  end
  if call.types then
    for name, description in pairs(call.types) do push(queue('HSET', 'types'), name, description) end
    push(queue('HSET', 'state'), 'schema', call.revision)
    topics.types = true
    flush()
  end
  return { call.revision or state.schema or '', redis.call('HGETALL', prefix .. 'types'), '' }
end
