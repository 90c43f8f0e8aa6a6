--[[
  The DepartureLog of ../../../departures.ts. `state['watch:TYPE']` is what the keys of the watched index start with.
  A member of `ranges:TYPE` is a value, \2, and what begins there: 0 for no range, 1 for a range, 2 for one with removals.
]]

local function rangeOf(t, record)
  local value = string.match('\2' .. record.keys, '\2' .. state['watch:' .. t.name] .. '([^\2]*)')
  local bound = value and redis.call('ZRANGE', prefix .. 'ranges:' .. t.name, '(' .. value .. '\3', '-', 'BYLEX', 'REV', 'LIMIT', 0, 1)[1]
  if not bound or string.sub(bound, -1) == '0' then return end
  return string.sub(bound, 1, -2), string.sub(bound, -1) == '2'
end

local function noteDeparture(t, before, after)
  local range, hasRemovals = rangeOf(t, before)
  if not range or (after and rangeOf(t, after) == range) then return end
  local field = range .. before.id
  if after or hasRemovals or fetch('replaced:' .. t.name, { field })[1] then
    push(queue('HSET', (after and 'replaced:' or 'removed:') .. t.name), field, before.text)
  end
end

local storeUnwatched = store
function store(t, before, after, cause)
  storeUnwatched(t, before, after, cause)
  -- Any step may end leases.
  local counts = cause == 'expired' or not call.unrecorded
  if counts and before and state['watch:' .. t.name] then noteDeparture(t, before, after) end
end
