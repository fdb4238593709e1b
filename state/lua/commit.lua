local failure, head = check_mark(request.seen)
if failure then return failure end

if not are_staged(request.pieces) then return refused('staged rows have expired') end
for _, move in ipairs(request.moves) do
  local held = redis.call('HMGET', meta, 'epoch:' .. move.partition, 'position:' .. move.partition)
  if held[1] ~= move.epoch then return refused(move.partition .. ' has another owner') end
  if (held[2] or '') ~= move.from then return refused(move.partition .. ' is at another position') end
end
if request.learner ~= '' then
  if not is_learner(request.learner) then return refused('the lease on learning has passed on') end
  if number('taught') > request.seen[1] then return refused('another learner has written') end
end

-- A full Redis refuses only a script's first write, and only one that could use memory.
redis.call('HINCRBY', meta, 'log_weight', whole(request.weight))
for _ = 1, request.parts do
  redis.call('RPUSH', log, next_blob())
  redis.call('RPUSH', stamps, request.stamp)
end
if request.parts > 0 then
  redis.call('HSET', meta, 'head', whole(head + request.parts))
  if request.learner ~= '' then redis.call('HSET', meta, 'taught', whole(head + request.parts)) end
end
for _, piece in ipairs(request.pieces) do shelve(piece) end
for _, move in ipairs(request.moves) do
  redis.call('HSET', meta, 'position:' .. move.partition, move.to)
end
for _, name in ipairs(request.delivered) do redis.call('HDEL', base .. 'outbox', name) end
for _, name in ipairs(request.outbox) do redis.call('HSET', base .. 'outbox', name, next_blob()) end
for _, name in ipairs(request.waiting) do redis.call('HSET', base .. 'waiting', name, next_blob()) end
for _, name in ipairs(request.waited) do redis.call('HDEL', base .. 'waiting', name) end
return head
