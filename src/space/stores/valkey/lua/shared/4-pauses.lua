--[[
  The types whose writers wait for a notify container. `state.pauses` has, as JSON, for each process that asks for it:
  `reasons`, by type, and `ends`, which its heartbeat keeps ahead of the clock.
]]

local function storedPauses()
  return state.pauses and cjson.decode(state.pauses) or {}
end

-- Sets the pauses of the calling process, and ends those of processes that have fallen silent.
local function renewPauses(reasons)
  if not (state.pauses or reasons) then return end
  local pauses = storedPauses()
  local before = pauses[call.process]
  for name in pairs(before and before.reasons or {}) do
    if not (reasons and reasons[name]) then topics.writers = true end
  end
  pauses[call.process] = reasons and { reasons = reasons, ends = now + call.lease }
  for process, pause in pairs(pauses) do
    if pause.ends <= now then pauses[process], topics.writers = nil, true end
  end
  if next(pauses) then push(queue('HSET', 'state'), 'pauses', cjson.encode(pauses)) else push(queue('HDEL', 'state'), 'pauses') end
end

-- Why another process has paused one of these types, if it has. The caller knows its own pauses better than the server.
local function foreignPauseOf(lineage)
  for process, pause in pairs(storedPauses()) do
    if process ~= call.process and pause.ends > now then
      for _, name in ipairs(lineage) do
        if pause.reasons[name] then return pause.reasons[name] end
      end
    end
  end
end
