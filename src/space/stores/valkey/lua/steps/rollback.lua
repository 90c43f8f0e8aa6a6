--[[
  Rolls a transaction back.

  JSON     id; quiet, the process that has told its own containers already

  Guarantee: its writes vanish, and what it took returns to its place, marked as redelivered. An unknown id is no error.
]]

function steps.rollback()
  finish(call.id, undo)
end
