--[[
  Lists the FIFO groups in which an entry may have come free since the caller last asked.

  JSON     type; start: what the members of an index range in write order begin with;
           after and since: the sequence number and the tick of the last result, or none to list all groups

  Result: the groups; the next `after` and `since`; 1 if more entries follow.
  Guarantee: changes nothing. It starts again from the first entry if `since` is too long ago to be remembered.
]]

local LARGEST_PAGE = 2000

function steps.groups()
  local t, clock = tableOf(call.type), digits(state.clock)
  local isRemembered = call.since and tonumber(call.since) > now * 1000 - TOUCH_MEMORY
  local groups = isRemembered and redis.call('ZRANGEBYSCORE', prefix .. 'touched', '(' .. call.since, '+inf') or {}
  local start = call.start .. '\2'
  local first = string.format('[%s%016d', start, isRemembered and call.after + 1 or 0)
  local members = membersIn(t, { first, '(' .. start .. '~' }, LARGEST_PAGE)
  for _, id in ipairs(idsOfMembers(members)) do
    push(groups, parse(id, redis.call('HGET', prefix .. 'entries:' .. t.name, id)).group)
  end
  if #members < LARGEST_PAGE then return { groups, clock, clock, 0 } end
  return { groups, string.sub(members[#members], #start + 1, #start + 16), clock, 1 }
end
