--[[
  Says that the partition is loaded, and which of its changes to record from now on. Without `serve`, it only asks.

  JSON     serve; outbox: { only: { type name: true } } as JSON text, or none to record nothing

  Result: 1 if the partition is loaded.
  Guarantee: a client that waits for this makes no change that goes unrecorded.
]]

function steps.serve()
  if call.serve then
    push(queue('HSET', 'state'), 'loaded', '1')
    if call.outbox then push(queue('HSET', 'state'), 'outbox', call.outbox) else push(queue('HDEL', 'state'), 'outbox') end
  end
  return { (call.serve or state.loaded) and 1 or 0 }
end
