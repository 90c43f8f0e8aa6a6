--[[
  Lists a parking lot.

  JSON     lot

  Result: its parkings: lot \3 type \3 details \3 record.
  Guarantee: changes nothing.
]]

function steps.parked()
  local parkings, start = {}, call.lot .. '\3'
  for _, parking in ipairs(redis.call('HVALS', prefix .. 'parked')) do
    if string.sub(parking, 1, #start) == start then push(parkings, parking) end
  end
  return parkings
end
