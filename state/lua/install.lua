if request.only_if_new and redis.call('HEXISTS', meta, 'head') == 1 then
  redis.call('UNLINK', base .. 'snapshot:' .. request.snapshot[1])
  return
end
if not is_staged() then return refused('what was staged has expired') end
if not is_whole(request.snapshot) then return refused('the staged snapshot is not whole') end

-- A new stamp puts every running replica off the log, so each reloads before it commits again.
local head = number('head') + 1
redis.call('HSET', meta, 'format', request.format, 'head', whole(head), 'trimmed', whole(head))
redis.call('UNLINK', log, stamps)
drop_parts(head)
redis.call('RPUSH', stamps, request.stamp)
adopt_snapshot(request.snapshot, head, request.stamp)
for _, name in ipairs(request.emptied) do empty_shelf(name) end
for _, piece in ipairs(request.pieces) do shelve(piece) end
