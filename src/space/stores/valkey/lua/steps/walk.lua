--[[
  Reads a page of all records of a type, free or held, for an index that is being built, or of those that have departed.

  JSON     type; part: `pending`, `entries`, `removed` or `replaced`; cursor

  Result: the next cursor, and each id with its record.
  Guarantee: changes nothing. A walk meets every record that is there from its start to its end.
]]

function steps.walk()
  return redis.call('HSCAN', prefix .. call.part .. ':' .. call.type, call.cursor, 'COUNT', 1000)
end
