--[[
  Compare and claim: takes or locks the versions that the caller has found, if they still stand.

  JSON     access; updating; runs: [{ type, ids, stamps }, …], each id at most once;
           for a grouped call: consumer (may be empty); since, the tick at which its search began

  Result: 1 or 0 for each entry, in order.
  Guarantee: an entry that has changed or is held is left alone. So is, for a grouped call,
             all of a group in which anything was held, released or updated during the search.
]]

function steps.acquire()
  local outcomes, intact = {}, {}
  local function isIntact(group)
    if intact[group] == nil then
      local last = tonumber(redis.call('ZSCORE', prefix .. 'touched', group)) or now * 1000 - TOUCH_MEMORY
      intact[group] = last <= call.since
    end
    return intact[group]
  end
  for _, run in ipairs(call.runs) do
    local t = tableOf(run.type)
    for place, slot in ipairs(slotsOf(t, run.ids)) do
      local record = visible(slot, call.access)
      local stands = record and record.stamp == run.stamps[place] and (not call.since or isIntact(record.group))
      if stands then acquire(t, slot, call.access, call.since and '\3' .. call.consumer) end
      push(outcomes, stands and 1 or 0)
    end
  end
  return outcomes
end
