--[[
  Lists the ids of all candidates at one moment, and reads the first page of them.

  JSON     type; ids; ranges, with `most`, the number of members above which it gives up;
           counted: ranges whose members are only counted; the terms of 4-views.lua

  Result: the records; the ids that did not fit the page; the count; the foreign records;
          if there are too many, the partition's clock, and nothing else.
  Guarantee: changes nothing. Each id is listed once. With `ranges`, that includes the held ids that the caller may see.
]]

local LARGEST_PAGE = 2000

local function sizeOf(t, range)
  return redis.call('ZLEXCOUNT', prefix .. 'index:' .. t.name, range[1], range[2])
end

-- Nothing if there are too many.
local function candidates(t)
  local ids, met, left = {}, {}, call.most
  local function add(more)
    for _, id in ipairs(more) do
      if not met[id] then push(ids, id) end
      met[id] = true
    end
  end
  for _, range in ipairs(call.ranges) do
    if not range[3] and sizeOf(t, range) > left then return end
    local members = membersIn(t, range, left + 1)
    left = left - #members
    if left < 0 then return end
    add(idsOfMembers(members))
  end
  add(call.ids)
  if #call.ranges + #call.counted > 0 then add(idsWorthALook(t)) end
  return ids
end

function steps.gather()
  local t, rest, count = tableOf(call.type), {}, 0
  local ids = call.ranges and candidates(t) or not call.ranges and call.ids
  if not ids then return { {}, {}, 0, {}, digits(state.clock) } end
  local records, done = pageOf(t, { unpack(ids, 1, math.min(#ids, LARGEST_PAGE)) }, PAGE_BYTES)
  for place = done + 1, #ids do rest[place - done] = ids[place] end
  for _, range in ipairs(call.counted or {}) do count = count + sizeOf(t, range) end
  return { records, rest, count, foreignRecords(t), '' }
end
