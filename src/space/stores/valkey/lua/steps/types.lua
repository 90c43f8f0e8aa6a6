--[[
  Reads the types of the partition, after changing some.

  JSON     types: { name: description }, with `revision`, the new one; empty: types that must have no entries

  Result: the revision; each name and its description; the first type of `empty` that has entries;
          for each type that was written without a declared id: its name, what it was keyed by, 1 if it has entries.
  Guarantee: a change applies only to the revision that it was made from (`schema`). From then on,
             every step that was prepared for the older one is refused, so no write can miss a new index.
]]

function steps.types()
  for _, name in ipairs(call.empty or {}) do
    if hasEntries(name) then return { '', {}, name, {} } end
  end
  if call.types then
    for name, description in pairs(call.types) do push(queue('HSET', 'types'), name, description) end
    push(queue('HSET', 'state'), 'schema', call.revision)
    state.schema, topics.types = call.revision, true
    flush()
  end
  local keyed = {}
  for field, properties in pairs(state) do
    local name = string.match(field, '^keyed:(.*)')
    if name then push(keyed, { name, properties, hasEntries(name) and 1 or 0 }) end
  end
  return { revision(), redis.call('HGETALL', prefix .. 'types'), '', keyed }
end
