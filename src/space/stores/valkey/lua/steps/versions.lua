--[[
  Reads entries that may have come free, so that a process can tell which of its waiting calls to wake.

  JSON     type; ids

  Result: for each version, committed or pending, its record and the transactions that hold it, if any.
  Guarantee: changes nothing.
]]

function steps.versions()
  local versions = {}
  for _, slot in ipairs(slotsOf(tableOf(call.type), call.ids)) do
    if slot.committed then push(versions, slot.committed.text, slot.owner or '') end
    if slot.pending and slot.pending ~= slot.committed then push(versions, slot.pending.text, slot.owner) end
  end
  return versions
end
