--[[
  The outbox of ../../../outbox.ts: the changes that write-behind has not sent yet. `state.outbox` says of which types.
  While that is set, a step must make every change through `store`, and take no short cut.
]]

local OUTBOX = 'spaceunit:change:1'
local BYTES_PER_CHANGE = 512

local function isRecorded(t)
  if t.recorded == nil then
    local rule = state.outbox and cjson.decode(state.outbox)
    local type = rule and cjson.decode(redis.call('HGET', prefix .. 'types', t.name))
    t.recorded = rule and type.persist ~= false and (not rule.only or rule.only[type.typeName]) and type.typeName or false
  end
  return t.recorded
end

-- While changes wait to be stored, an update needs room as a new entry does, or they could pile up without end.
local function isBacklogged(t)
  return isRecorded(t) and redis.call('EXISTS', prefix .. 'entries:' .. OUTBOX) == 1
end

--[[
  A change that went back may still reach the database, after later ones. So `doubts` has the stamp of the last change of
  its group, and the record that this wrote, if any. It is dropped once no change has gone back for this many ms.
]]
local DOUBT_MEMORY = 86400000

local function groupOf(t, id)
  local key = redis.sha1hex(t.name .. '\2' .. id)
  return '3' .. key .. '\1', key
end

local function doubtOf(group)
  if not state.doubtsUntil then return end
  if tonumber(state.doubtsUntil) > now then return (tableOf(OUTBOX).doubts or {})[group] or fetch('doubts', { group })[1] end
  redis.call('DEL', prefix .. 'doubts')
  redis.call('HDEL', prefix .. 'state', 'doubtsUntil')
  state.doubtsUntil = nil
end

local function setDoubt(group, stamp, written)
  local outbox = tableOf(OUTBOX)
  outbox.doubts = outbox.doubts or {}
  outbox.doubts[group] = stamp .. (written or '')
  push(queue('HSET', 'doubts'), group, outbox.doubts[group])
end

local function noteDoubt(change)
  local range, known = '1:' .. change.group, doubtOf(change.group)
  local last = redis.call('ZRANGE', prefix .. 'index:' .. OUTBOX, '(' .. range .. '\3', '[' .. range, 'BYLEX', 'REV', 'LIMIT', 0, 1)[1]
  local text = last and fetch('entries:' .. OUTBOX, { idOfMember(last) })[1] or change.text
  if string.sub(text, 1, 16) < change.stamp then text = change.text end
  if not known or string.sub(known, 1, 16) < string.sub(text, 1, 16) then
    setDoubt(change.group, string.sub(text, 1, 16), cjson.decode(string.match(text, '\3%d({[^\3]*)$')).after)
  end
  state.doubtsUntil = digits(now + DOUBT_MEMORY)
  push(queue('HSET', 'state'), 'doubtsUntil', state.doubtsUntil)
end

-- Its two index keys are those of write order and of its group. `whole` says that the row may be unlike `before`.
local function recordChange(t, before, after, whole)
  local outbox, stamp = tableOf(OUTBOX), tick()
  local group, key = groupOf(t, (after or before).id)
  if doubtOf(group) then setDoubt(group, stamp, after and after.text) end
  local members = cjson.encode({
    key = key, typeName = t.recorded, before = before and before.text, after = after and after.text, whole = whole,
  })
  local tail = digits((after or before).bytes + BYTES_PER_CHANGE) .. '\3' .. group .. '\3\3' .. '0:\2' .. '1:' .. group .. '\2\3'
  local payload = '2{"stamp":' .. stamp .. ',' .. string.sub(members, 2)
  local record = parse('n' .. stamp, stamp .. stamp .. '01\3\3' .. tail .. payload)
  admit(outbox, record)
  store(outbox, nil, record)
end

-- From here on, storing a change records it too. Neither the end of a lease nor parking is a take.
local storeAlone = store
function store(t, before, after, cause)
  storeAlone(t, before, after, cause)
  if cause == 'expired' or cause == 'parked' then return end
  if state.outbox and not call.unrecorded and isRecorded(t) then recordChange(t, before, after) end
end
