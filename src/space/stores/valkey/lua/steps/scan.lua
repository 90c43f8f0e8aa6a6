--[[
  Reads one page of candidates, for the caller to test.

  JSON     type; ranges: [[min, max, start?], …], which leave out the members that go on with a day after `start`;
           limit (none: only count the ranges); ids, to look up beside the ranges;
           access, for which held entries are added, unless freeOnly;
           own (the caller may see locks of its own); foreign (list the locks of others)

  Result: the free records; the held ones; how many ranges are through; the last member read; the count;
          both versions of the entries that other transactions hold.
  Guarantee: changes nothing. One page is one moment.
]]

local SEES_ALL_LOCKS = { ['read-committed'] = true, ['dirty-read'] = true }

local function idsWorthALook(t)
  if call.freeOnly then return {} end
  if SEES_ALL_LOCKS[call.access] then return redis.call('HKEYS', prefix .. 'holds:' .. t.name) end
  if not EXCLUSIVE[call.access] then return redis.call('SMEMBERS', prefix .. 'shared:' .. t.name) end
  local ids = {}
  if not call.own then return ids end
  eachBatchOf(call.transaction, function(name, own)
    if name ~= t.name then return end
    for _, id in ipairs(own) do push(ids, id) end
  end)
  return ids
end

local function addVisible(records, slots, heldOnly)
  for _, slot in ipairs(slots) do
    local record = (slot.kind or not heldOnly) and visible(slot, call.access)
    if record then push(records, record.text) end
  end
  return records
end

local function foreignRecords(t)
  local records = {}
  for _, slot in ipairs(slotsOf(t, redis.call('HKEYS', prefix .. 'holds:' .. t.name))) do
    if not yields(slot) then
      if slot.committed then push(records, slot.committed.text) end
      if slot.pending and slot.pending ~= slot.committed then push(records, slot.pending.text) end
    end
  end
  return records
end

-- The rule of `leadingDayOf`.
local function dayAfter(start, member)
  if string.sub(member, 1, #start) ~= start then return end
  local date, month, day = string.match(member, '^(%d%d%d%d%-(%d%d)%-(%d%d))', #start + 1)
  month, day = tonumber(month or 0), tonumber(day or 0)
  if month >= 1 and month <= 12 and day >= 1 and day <= 31 then return date end
end

-- One seek passes over all members of a day.
local function addWithoutDays(members, index, min, max, start)
  while #members < call.limit do
    local member = redis.call('ZRANGEBYLEX', index, min, max, 'LIMIT', 0, 1)[1]
    if not member then return end
    local day = dayAfter(start, member)
    if not day then push(members, member) end
    min = '(' .. (day and start .. day .. '\255' or member)
  end
end

function steps.scan()
  local t, members, through, count = tableOf(call.type), {}, 0, 0
  local index = prefix .. 'index:' .. t.name
  for _, range in ipairs(call.ranges) do
    if not call.limit then
      count = count + redis.call('ZLEXCOUNT', index, range[1], range[2])
    elseif range[3] then
      addWithoutDays(members, index, range[1], range[2], range[3])
    else
      local found = redis.call('ZRANGEBYLEX', index, range[1], range[2], 'LIMIT', 0, call.limit - #members)
      for _, member in ipairs(found) do push(members, member) end
    end
    if #members == call.limit then break end
    through = through + 1
  end
  local free = addVisible(fetch('entries:' .. t.name, idsOfMembers(members)), slotsOf(t, call.ids))
  local held = #call.ranges > 0 and addVisible({}, slotsOf(t, idsWorthALook(t)), true) or {}
  return { free, held, through, members[#members] or '', count, call.foreign and foreignRecords(t) or {} }
end
