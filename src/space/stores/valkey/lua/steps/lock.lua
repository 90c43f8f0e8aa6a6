--[[
  Locks the versions that a read has found, unless it has to wait for one of them.

  JSON     access; runs: [{ type, ids, stamps }, …], each id at most once

  Result: a letter for each entry, in order: S it stands; H another transaction holds it; U it was updated; G it is gone or taken.
  Guarantee: with an H, nothing is locked. Without one, every S is.
]]

local function verdictOn(slot, stamp)
  local record = visible(slot, 'look')
  if not record then return 'G' end
  if record.stamp ~= stamp then return 'U' end
  return not yields(slot) and delays(slot, call.access) and 'H' or 'S'
end

function steps.lock()
  local verdicts, isHeld = {}, false
  for _, run in ipairs(call.runs) do
    local t = tableOf(run.type)
    for place, slot in ipairs(slotsOf(t, run.ids)) do
      local verdict = verdictOn(slot, run.stamps[place])
      if verdict == 'S' then acquire(t, slot, call.access) end
      isHeld = isHeld or verdict == 'H'
      push(verdicts, verdict)
    end
  end
  if isHeld then reset() end
  return verdicts
end
