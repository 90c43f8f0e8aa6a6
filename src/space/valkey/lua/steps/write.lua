--[[
  Writes a batch in order, each id at most once. Under a transaction it stages the new versions.

  JSON     lease (ms; 0 keeps the expiry; none for ever); previous (reply with the replaced records);
           unbounded (capacity does not apply); behind (earlier writers wait for room, so new entries may not have it);
           onObstacle: `stop` at a lock or a lack of room, `pass` over it, or `abandon` all at any refusal
  Records  for each entry: type; id; what it replaces (`*` anything, else a stamp, or empty for nothing); version; tail

  Result: for each entry reached, its new header and any previous record, or a letter:
          L held; E or B + the limit on entries or bytes that is reached; F + the limit that it can never fit;
          C + the record that is there instead; U + unique key + the rival's record
  Guarantee: an entry is written whole, with its index members, under a stamp above all earlier ones.
]]

local function lackOfRoom(record, replaced)
  local mostEntries, mostBytes = tonumber(state.capacity), tonumber(state.capacityBytes)
  if mostBytes then
    local growth = record.bytes - (replaced and replaced.bytes or 0)
    if growth > 0 and state.bytes + growth > mostBytes then
      return (tonumber(record.bytes) > mostBytes and 'F' or 'B') .. state.capacityBytes
    end
  end
  if replaced then return end
  if mostEntries and (call.behind or state.versions >= mostEntries) then return 'E' .. state.capacity end
  if call.behind then return 'B' .. (state.capacityBytes or '') end
end

local function writeOne(t, slot, expected, version, tail)
  if not yields(slot) then return 'L' end
  local previous = slot.pending
  if expected ~= '*' and expected ~= (previous and previous.stamp or '') then
    return 'C' .. (previous and previous.text or '')
  end
  local stamp = tick()
  local expires = call.lease == 0 and previous and previous.expires or call.lease and digits(now + call.lease) or ''
  if previous then version = digits(previous.version + 1) end
  local header = stamp .. (previous and previous.sequence or stamp) .. '0' .. version .. '\3' .. expires .. '\3'
  local record = parse(slot.id, header .. tail)
  local rival = rivalOf(t, record)
  if rival then return 'U' .. rival end
  local refusal = not call.unbounded and lackOfRoom(record, previous or slot.committed)
  if refusal then return refusal end

  admit(t, record)
  t.rewritten[slot.id] = true
  if previous then touch(record) end
  if call.transaction then
    dropPending(t, slot)
    push(queue('HSET', 'pending:' .. t.name), slot.id, record.text)
    hold(t, slot, (slot.kind == 'T' or slot.kind == 'R') and 'R' or 'W')
    wakeFinders(t)
  else
    if previous then unlist(t, previous) end
    store(t, previous, record)
  end
  return call.previous and previous and header .. previous.text or header, true
end

function steps.write(args)
  local ids, slots, outcomes = {}, {}, {}
  for at = 3, #args, 5 do
    ids[args[at]] = ids[args[at]] or {}
    push(ids[args[at]], args[at + 1])
  end
  for name in pairs(ids) do slots[name] = { used = 0, all = slotsOf(tableOf(name), ids[name]) } end
  for at = 3, #args, 5 do
    local own = slots[args[at]]
    own.used = own.used + 1
    local outcome, isWritten = writeOne(tableOf(args[at]), own.all[own.used], args[at + 2], args[at + 3], args[at + 4])
    push(outcomes, outcome)
    if not isWritten and call.onObstacle == 'abandon' then
      reset()
      break
    end
    if not isWritten and call.onObstacle == 'stop' and string.find(outcome, '^[LEB]') then break end
  end
  return outcomes
end
