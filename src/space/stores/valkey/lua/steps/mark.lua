--[[
  Gives new marks to entries that the transaction has taken.

  JSON     type
  Records  for each entry, each id at most once: id, a tail that has the marks and their index keys

  Guarantee: nothing else of the version changes, and nobody is told. The marks stay however the transaction ends.
]]

function steps.mark(args)
  local t, ids = tableOf(call.type), {}
  for at = 3, #args, 2 do push(ids, args[at]) end
  for place, slot in ipairs(slotsOf(t, ids)) do
    local old = slot.committed
    if old and slot.owner == call.transaction then
      -- The group and the unique keys are left to `reindex`, which checks them.
      local rest = string.match(args[2 * place + 2], '^[^\3]*\3[^\3]*\3[^\3]*\3(.*)')
      push(t.put, slot.id, withTail(old, table.concat({ old.bytes, old.group, old.uniques, rest }, '\3')).text)
    end
  end
end
