--[[
  Gives up the pauses of a process, and the primary's lease.

  JSON     process; token

  Guarantee: its transactions are rolled back and the backups are told at once. Another token's lease is left alone.
]]

function steps.resign()
  renewPauses()
  if call.token ~= state.primary then return end
  rollBackFenced()
  push(queue('HDEL', 'state'), 'primary', 'primaryUntil')
  topics.vacancy = true
end
