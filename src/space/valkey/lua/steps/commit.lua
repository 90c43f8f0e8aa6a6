--[[
  Commits a transaction.

  JSON     release: { stamp: true }, taken versions that go back; park: { stamp: [lot, details] }, those that are parked

  Result: each lot and its size, if anything was parked.
  Guarantee: all of it at once. A transaction that has expired, or whose primary was deposed, commits nothing.
]]

local function park(t, record, lot, details)
  store(t, record, nil, 'parked')
  charge(record, 1)
  state.size = state.size + 1
  push(queue('HSET', 'parked'), record.stamp, lot .. '\3' .. t.name .. '\3' .. details .. '\3' .. record.text)
end

function steps.commit()
  local growth = {}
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
      if slot.kind == 'R' and committed then
        store(t, committed, nil)
        store(t, nil, pending)
      else
        store(t, committed, pending)
      end
    end
  end)
  return next(growth) and resizeLots(growth)
end
