--[[
  Commits a transaction.

  JSON     release: { stamp: true }, taken versions that go back; park: { stamp: [containerName, details] }, those that are parked;
           exits: { stamp: exit }, taken versions that the ledger counts under another name;
           archived: { type: number }, the same for a transaction that only takes, whose records need not be read;
           own: the transaction has done more than take; unrecorded: its changes are not written behind
  Records  for each write that is forwarded: the partition that it is for, and its item without a stamp

  Result: each container and how many it has parked, if anything was parked.
  Guarantee: all of it at once. A transaction that has expired, or whose primary was deposed, commits nothing.
]]

local function removeBatch(t, ids, summary)
  local unlock, delete, held, gone = t.unlock, t.delete, #t.unlock, #t.delete
  for place = 1, #ids do unlock[held + place], delete[gone + place] = ids[place], ids[place] end
  for _, id in ipairs(summary.shared and ids or {}) do push(queue('SREM', 'shared:' .. t.name), id) end
  state.size, state.versions, state.bytes = state.size - #ids, state.versions - #ids, state.bytes - summary.bytes
  count(t, 'taken', #ids)
  number(t, #ids)
  for group in pairs(summary.groups) do touched[group] = true end
end

function steps.commit(args)
  local growth = {}
  recordOutgoing(args)
  local isObserved = state.outbox or (state.watches and not call.unrecorded) or isHeard()
  local removesAll = not (call.own or next(call.release) or next(call.park) or next(call.exits) or isObserved)
  finish(call.transaction, function(t, slot)
    local committed, pending = slot.committed, slot.pending
    local parking = committed and call.park[committed.stamp]
    if parking then
      dropPending(t, slot)
      park(t, committed, parking[1], parking[2])
      growth[parking[1]] = (growth[parking[1]] or 0) + 1
    elseif pending == committed or (not pending and call.release[committed.stamp]) then
      undo(t, slot)
    else
      if pending then push(queue('HDEL', 'pending:' .. t.name), slot.id) end
      if committed and TAKEN[slot.kind] then
        store(t, committed, nil, call.exits[committed.stamp])
        if pending then store(t, nil, pending) end
      else
        store(t, committed, pending)
      end
    end
  end, removesAll and removeBatch)
  for name, archived in pairs(call.archived) do
    count(tableOf(name), 'taken', -archived)
    count(tableOf(name), 'archived', archived)
  end
  return next(growth) and addToParkedCounts(growth)
end
