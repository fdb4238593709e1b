if redis.call('HEXISTS', meta, 'head') == 0 then return damaged('the model is gone') end
redis.call('HSET', meta, 'epoch:' .. request.partition, request.epoch)
if redis.call('HGET', meta, 'incarnation:' .. request.partition) ~= request.incarnation then
  redis.call('HSET', meta, 'incarnation:' .. request.partition, request.incarnation)
  redis.call('HDEL', meta, 'position:' .. request.partition)
end
return redis.call('HGET', meta, 'position:' .. request.partition) or ''
