--[[
  What a step is going to change. Steps only queue their commands, and `flush` sends them: a step that fails or
  changes its mind has changed nothing, and a batch costs a few commands rather than a few for each entry.
]]

-- Set anew for each call: the partition's key prefix, the server's time in ms, the caller's JSON, the partition's state.
local prefix, now, call, state
local queues, tables, topics, changes, touched, changed, listeners

-- `unpack` fails at about 8000 values. Even, so that no pair is split.
local CHUNK = 2000
local REMOVES = { HDEL = true, SREM = true, ZREM = true, ZREMRANGEBYLEX = true }
local COUNTERS = { 'clock', 'size', 'versions', 'bytes', 'changes', 'since' }

local function digits(number)
  return string.format('%d', number)
end

local function push(list, a, b)
  local length = #list
  list[length + 1] = a
  list[length + 2] = b
end

local function queue(command, key)
  local name = command .. key
  queues[name] = queues[name] or { command = command, key = prefix .. key }
  return queues[name]
end

local function fetch(key, fields)
  if #fields > 0 and #fields <= CHUNK then return redis.call('HMGET', prefix .. key, unpack(fields)) end
  local values = {}
  for first = 1, #fields, CHUNK do
    local chunk = redis.call('HMGET', prefix .. key, unpack(fields, first, math.min(#fields, first + CHUNK - 1)))
    for place = 1, #chunk do values[first + place - 1] = chunk[place] end
  end
  return values
end

-- Microseconds since 1970, and above all that the partition has issued, whatever any clock does.
local function tick()
  local clock = state.clock + 1
  if clock < now * 1000 then clock = now * 1000 end
  state.clock = clock
  return digits(clock)
end

-- Whether anybody subscribes to the changes of entries.
local function isHeard()
  listeners = listeners or redis.call('PUBSUB', 'SHARDNUMSUB', prefix .. 'changes')[2]
  return listeners > 0
end

-- Forgets what is queued, and starts from what is stored.
local function reset()
  queues, tables, topics, changes, touched, state, listeners = {}, {}, {}, {}, {}, {}, nil
  local fields = redis.call('HGETALL', prefix .. 'state')
  for place = 1, #fields, 2 do state[fields[place]] = fields[place + 1] end
  for _, name in ipairs(COUNTERS) do state[name] = tonumber(state[name]) or 0 end
end

local function send(removals)
  for _, list in pairs(queues) do
    if (REMOVES[list.command] or false) == removals then
      for first = 1, #list, CHUNK do
        redis.call(list.command, list.key, unpack(list, first, math.min(#list, first + CHUNK - 1)))
        changed = true
      end
    end
  end
end

local function sendCounts()
  for name, t in pairs(tables) do
    for figure, by in pairs(t.counts) do
      if by ~= 0 then redis.call('HINCRBY', prefix .. 'ledger', name .. '\2' .. figure, digits(by)) end
    end
  end
end

-- Differs after every step that has written or removed an entry.
local function fingerprint()
  return digits(state.clock) .. ' ' .. digits(state.size) .. ' ' .. digits(state.versions)
end

-- The ids that the step has stored, locked or unlocked, among which are all that may have come free.
local function changedIds(t)
  local ids = {}
  for place = 2, #t.put, 2 do ids[place / 2] = t.put[place - 1] end
  for place = 1, #t.lock, 2 do push(ids, t.lock[place]) end
  for _, id in ipairs(t.unlock) do push(ids, id) end
  return ids
end

local function publishWakeups()
  local names, ids, groups = {}, {}, {}
  for name, t in pairs(tables) do
    if topics[':' .. name] and not t.isInternal then ids[':' .. name] = changedIds(t) end
  end
  for topic in pairs(topics) do push(names, topic) end
  for group in pairs(next(ids) and touched or {}) do push(groups, group) end
  local news = { from = call.quiet, topics = names, ids = ids, groups = groups[1] and groups }
  if #names > 0 then redis.call('SPUBLISH', prefix .. 'news', cjson.encode(news)) end
  if #changes > 0 then redis.call('SPUBLISH', prefix .. 'changes', cjson.encode(changes)) end
end

-- Removals go first, so what a step both removes and adds stays.
local function flush()
  for group in pairs(touched) do push(queue('ZADD', 'touched'), tick(), group) end
  -- First, so that a user who has lost the right to publish fails before anything has changed.
  publishWakeups()
  send(true)
  send(false)
  sendCounts()
  if changed then
    if state.since == 0 then state.since = now end
    local counters = { 'counted', fingerprint() }
    for _, name in ipairs(COUNTERS) do push(counters, name, digits(state[name])) end
    redis.call('HSET', prefix .. 'state', unpack(counters))
  end
  queues, tables, topics, changes, touched = {}, {}, {}, {}, {}
end
