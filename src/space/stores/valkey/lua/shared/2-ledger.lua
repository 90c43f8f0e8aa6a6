--[[
  The ledger of ../../../ledger.ts. Its hash has a field for each type and figure, which `flush` raises together with
  the change that is counted. `parked` is a figure too, as the parked entries of all types share one key.
]]

local EXITS = { 'archived', 'taken', 'replaced', 'expired', 'discarded', 'letGo' }

local function figureOf(name, figure)
  return tonumber(redis.call('HGET', prefix .. 'ledger', name .. '\2' .. figure)) or 0
end

local function count(t, figure, by)
  t.counts[figure] = (t.counts[figure] or 0) + by
end

-- Numbers changes whether or not anybody hears them, so that a subscriber can tell how many it has missed.
local function number(t, changes)
  if not t.isInternal then state.changes = state.changes + changes end
end
