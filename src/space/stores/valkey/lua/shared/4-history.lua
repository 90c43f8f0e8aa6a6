--[[
  Notices that a server has lost what it had acknowledged. A partition has a `history`, the time at which it began or was
  last found to have lost something, and counts its durable `steps`. Each call says how far its process knows these to be.
]]

-- For how many ms the primary keeps its lease after a loss. It alone knows which changes have been written behind.
local GRACE = 3000

local function serverTime()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function markLost(key, primary, isWitnessed, time)
  redis.call('HSETNX', key, 'lost', primary or '')
  redis.call('HDEL', key, 'loaded')
  if primary and isWitnessed then redis.call('HSET', key, 'primaryUntil', digits(time + GRACE)) end
  for _, transaction in ipairs(redis.call('ZRANGE', prefix .. 'transactions', 0, -1)) do
    redis.call('ZADD', prefix .. 'transactions', 0, transaction)
  end
end

--[[
  `known` is "<history> <steps> <the server that acknowledged those> <this server> <ms>", where the last is 0 unless this
  server has started from a snapshot. Returns the history, 1 if this very call has found a loss, and whether the caller's
  step was meant for another history.
]]
local function followHistory(known, isReadOnly)
  local knownHistory, knownSteps, knownServer, server, snapshotBefore = string.match(known, '(%d+) (%d+) (%S*) (%S*) (%d+)')
  knownHistory = tonumber(knownHistory)
  local key = prefix .. 'state'
  local history, steps, lastServer, resumed, primary, primaryUntil =
    unpack(redis.call('HMGET', key, 'history', 'steps', 'server', 'resumed', 'primary', 'primaryUntil'))
  history, steps = tonumber(history) or 0, tonumber(steps) or 0
  if isReadOnly then return history, 0, knownHistory > 0 and knownHistory < history end

  local hasMoved = lastServer ~= server
  if hasMoved then
    resumed = steps
    -- No stamp of this copy lies between its last and the present.
    local gap = (redis.call('HGET', key, 'clock') or '0') .. ' ' .. digits(serverTime() * 1000)
    redis.call('HSET', key, 'server', server, 'resumed', digits(steps), 'gap', gap)
  end
  -- Steps that others have made on this server do not make up for those that it never had.
  local reached = knownServer == server and steps or tonumber(resumed)
  local isBehind = knownHistory > history or (knownHistory == history and tonumber(knownSteps) > reached)
  -- Nobody need be left to tell: a primary that was at work when the snapshot was taken may have gone on.
  local isSnapshot = hasMoved and lastServer and primary and tonumber(primaryUntil) < tonumber(snapshotBefore)
  local isLost = isBehind or isSnapshot
  if isLost or history == 0 then
    local time = serverTime()
    history = math.max(time, history + 1, knownHistory + 1)
    redis.call('HSET', key, 'history', digits(history))
    if isLost then markLost(key, primary, knownHistory > 0, time) end
  end
  return history, isLost and 1 or 0, knownHistory > 0 and knownHistory < history
end

-- Whether clients may come: the partition is loaded, or its primary has nothing to load and nothing is written behind.
local function isReady()
  return state.loaded or (state.plain and not state.outbox)
end
