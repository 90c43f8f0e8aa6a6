--[[
  Lists what one container has parked.

  JSON     containerName

  Result: its parkings: containerName \3 type \3 details \3 record.
  Guarantee: changes nothing.
]]

function steps.parked()
  local parkings, start = {}, call.containerName .. '\3'
  for _, parking in ipairs(redis.call('HVALS', prefix .. 'parked')) do
    if string.sub(parking, 1, #start) == start then push(parkings, parking) end
  end
  return parkings
end
