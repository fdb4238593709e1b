local lease = base .. 'lease:' .. request.lease
local holder = redis.call('GET', lease)
if holder and holder ~= request.holder and not request.seize then return 0 end
if request.milliseconds > 0 then
  redis.call('SET', lease, request.holder, 'PX', whole(request.milliseconds))
else
  redis.call('DEL', lease)
end
return 1
