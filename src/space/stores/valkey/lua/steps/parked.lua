--[[
  Lists parked entries.

  JSON     starts: what their members in the index begin with

  Result: those parkings, or all; 1 if it is all.
  Guarantee: changes nothing.
]]

function steps.parked()
  return parkingsAt(call.starts)
end
