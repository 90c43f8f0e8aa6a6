--[[
  Takes the first free entries in a range of an index, for a template that the range answers exactly.

  JSON     type; range: [min, max]; max; updating; unless: ranges whose entries only the caller can judge

  Result: the records, or one empty text if an `unless` range has an entry.
  Guarantee: each entry goes to one caller. Under a transaction it is held until that ends; else it is removed.
]]

local HELD_FIELDS = '^(................)%d+\3(%d*)\3(%d+)\3([^\3]*)\3([^\3]*)\3()'

-- What `acquire` does, without a table for each entry: this is where a container spends the server's time.
local function holdAll(t, members, ids, texts)
  local index, owner = string.match(members[1], '^%d+:'), (call.updating and 'U' or 'T') .. call.transaction
  local locks, unlisted, count = t.lock, t.unlist, 0
  local match, find, sub, byte = string.match, string.find, string.sub, string.byte
  push(queue('ZREMRANGEBYLEX', 'index:' .. t.name), '[' .. members[1], '[' .. members[#members])
  for place = 1, #ids do
    local id, text = ids[place], texts[place]
    local sequence, expires, bytes, group, uniques, at = match(text, HELD_FIELDS, 17)
    while byte(text, at) ~= END_OF_KEYS do
      local last = find(text, '\2', at, true)
      if sub(text, at, at + #index - 1) ~= index then
        count = count + 1
        unlisted[count] = sub(text, at, last) .. sequence .. id
      end
      at = last + 1
    end
    if expires ~= '' then push(queue('ZREM', 'leases'), t.name .. '\2' .. id) end
    if group ~= '' then touched[group] = true end
    if call.updating then push(queue('SADD', 'shared:' .. t.name), id) end
    noteTaken(t, bytes, group, uniques)
    locks[2 * place - 1], locks[2 * place] = id, owner
  end
  t.newlyHeld = ids
end

function steps.claim()
  local t = tableOf(call.type)
  for _, range in ipairs(call.unless or {}) do
    if redis.call('ZRANGEBYLEX', prefix .. 'index:' .. t.name, range[1], range[2], 'LIMIT', 0, 1)[1] then return { '' } end
  end
  local members = redis.call('ZRANGEBYLEX', prefix .. 'index:' .. t.name, call.range[1], call.range[2], 'LIMIT', 0, call.max)
  if #members == 0 then return end
  local ids = idsOfMembers(members)
  local texts = fetch('entries:' .. t.name, ids)
  if call.transaction then
    holdAll(t, members, ids, texts)
    return texts, { type = t.name, ids = ids }
  end
  for place, id in ipairs(ids) do acquire(t, { committed = parse(id, texts[place]) }, 'take') end
  return texts
end
