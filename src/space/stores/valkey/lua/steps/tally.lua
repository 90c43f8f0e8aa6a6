--[[
  Tells the subscribers to changes how many the partition has made, and since when it has been counting.

  Guarantee: changes nothing. The message has its place among the changes, so each subscriber can compare it with what it has heard.
]]

function steps.tally()
  redis.call('SPUBLISH', prefix .. 'changes', cjson.encode({ since = digits(state.since), changes = digits(state.changes) }))
end
