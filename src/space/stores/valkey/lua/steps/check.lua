--[[
  Asks whether the caller may run commands on the keys and channels that start with KEYS[1].

  JSON     commands

  Reply: those on keys that it may not run, or that the server does not have; the same of those on channels.
  Guarantee: touches no key. Nothing of `5-run.lua` surrounds it, as that needs these very commands.
]]

local ON_CHANNELS = { SPUBLISH = true, SSUBSCRIBE = true, SUNSUBSCRIBE = true, PUBSUB = true }

local function mayRun(...)
  local isKnown, isAllowed = pcall(redis.acl_check_cmd, ...)
  return isKnown and isAllowed
end

local function mayRunOn(command, name)
  if command == 'PUBSUB' then return mayRun(command, 'SHARDNUMSUB', name) end
  return mayRun(command, name, name, name)
end

function steps.check(args)
  local onKeys, onChannels = {}, {}
  for _, command in ipairs(cjson.decode(args[2]).commands) do
    if not ON_CHANNELS[command] then
      if not mayRunOn(command, prefix .. 'state') then push(onKeys, command) end
    elseif not (mayRunOn(command, prefix .. 'news') and mayRunOn(command, prefix .. 'changes')) then
      push(onChannels, command)
    end
  end
  return { onKeys, onChannels }
end
