--[[
  Says that the partition is loaded, and which of its changes to record from now on. Without `serve`, it only asks.

  JSON     serve, with the primary's fence; outbox: { only: { type name: true } } as JSON text, or none to record nothing;
           restored, if what the partition had lost is made good

  Result: 1 if clients may come; 1 if the partition is loaded; the outbox; 1 after a loss, and who was the primary in what
          the server came back with; 1 if the primary is a process of format 1; the last stamp; the `gap` of 4-history.lua.
  Guarantee: a client that waits for this makes no change that goes unrecorded.
]]

function steps.serve()
  if call.serve then
    if call.restored then push(queue('HDEL', 'state'), 'lost') end
    if call.restored or not state.lost then push(queue('HSET', 'state'), 'loaded', '1') end
    if call.outbox then push(queue('HSET', 'state'), 'outbox', call.outbox) else push(queue('HDEL', 'state'), 'outbox') end
    return
  end
  local isOlder = hasOlderPrimary() and tonumber(state.primaryUntil) > now
  return {
    isReady() and 1 or 0, state.loaded and 1 or 0, state.outbox or '', state.lost and 1 or 0, state.lost or '', isOlder and 1 or 0,
    digits(state.clock), state.gap or '0 0',
  }
end
