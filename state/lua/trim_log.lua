local covered = number('snapshot_sequence') - number('trimmed')
if covered > 0 then
  redis.call('LTRIM', log, whole(covered), -1)
  redis.call('LTRIM', stamps, whole(covered), -1)
  drop_parts(redis.call('HINCRBY', meta, 'trimmed', whole(covered)))
end
