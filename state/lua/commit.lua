local failure, head = check_mark(request.seen)
if failure then return failure end

if not is_staged() then return refused('what was staged has expired') end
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
for at, its_parts in ipairs(request.entries) do
  redis.call('RPUSH', log, next_blob())
  redis.call('RPUSH', stamps, request.stamp)
  for _, key in ipairs(its_parts) do
    redis.call('PERSIST', base .. key)
    redis.call('ZADD', parts, whole(head + at), key)
  end
end
if #request.entries > 0 then
  local last = whole(head + #request.entries)
  redis.call('HSET', meta, 'head', last)
  if request.learner ~= '' then redis.call('HSET', meta, 'taught', last) end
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
