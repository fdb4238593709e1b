local lease = base .. 'lease:' .. request.lease
local holder = redis.call('GET', lease)
local may_take = request.when == 'always' or (request.when == 'free' and not holder)
if holder ~= request.holder and not may_take then return 0 end
if request.milliseconds > 0 then
  redis.call('SET', lease, request.holder, 'PX', whole(request.milliseconds))
else
  redis.call('DEL', lease)
end
return 1
