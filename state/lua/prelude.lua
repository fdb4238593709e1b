-- Stands before every script. KEYS[1] is the detector's meta hash, and the other keys sit beside it.
-- ARGV[1] is the request as JSON; byte strings follow it, and are taken in order by next_blob.
-- Redis never rolls a script back, so each one checks everything before its first write.
local meta = KEYS[1]
local base = string.sub(meta, 1, -#'meta' - 1)
local log, stamps, parts = base .. 'log', base .. 'stamps', base .. 'parts'
local request = cjson.decode(ARGV[1])

local blobs_taken = 1
local function next_blob()
  blobs_taken = blobs_taken + 1
  return ARGV[blobs_taken]
end

local function refused(why) return redis.error_reply('REFUSED ' .. why) end
local function damaged(why) return redis.error_reply('DAMAGED ' .. why) end
local function number(field) return tonumber(redis.call('HGET', meta, field) or 0) end

-- Lua would print a large number with an exponent.
local function whole(value) return string.format('%d', value) end

-- Whether all that was sent ahead of the script is still there.
local function is_staged()
  for _, key in ipairs(request.ahead) do
    if redis.call('EXISTS', base .. key) == 0 then return false end
  end
  return true
end

-- A long entry is in parts, which the log only names. `parts` has each one's place in the log.
local function drop_parts(up_to)
  for _, key in ipairs(redis.call('ZRANGEBYSCORE', parts, 0, whole(up_to))) do
    redis.call('UNLINK', base .. key)
  end
  redis.call('ZREMRANGEBYSCORE', parts, 0, whole(up_to))
end

-- The log holds entries `trimmed + 1` to `head`. The stamps hold one more: that of `trimmed`.
-- Returns an error if the log is not whole, or the mark is not on it; otherwise nil and the head.
local function check_mark(mark)
  local ends = redis.call('HMGET', meta, 'trimmed', 'head')
  if not ends[2] then return damaged('the model is gone') end
  local trimmed, head = tonumber(ends[1]), tonumber(ends[2])
  if redis.call('LLEN', log) ~= head - trimmed or redis.call('LLEN', stamps) ~= head - trimmed + 1 then
    return damaged('its log is not whole')
  end
  if mark[1] > head or redis.call('LINDEX', stamps, whole(mark[1] - head - 1)) ~= mark[2] then
    return refused('the log no longer holds the last entry that this replica read')
  end
  return nil, head
end

local function is_learner(holder)
  return redis.call('GET', base .. 'lease:learner') == holder
end

local function adopt_snapshot(snapshot, sequence, stamp)
  local previous = redis.call('HGET', meta, 'snapshot')
  if previous then redis.call('UNLINK', base .. 'snapshot:' .. previous) end
  redis.call('PERSIST', base .. 'snapshot:' .. snapshot[1])
  redis.call('HSET', meta, 'snapshot', snapshot[1], 'chunks', whole(snapshot[2]),
    'snapshot_size', whole(snapshot[3]), 'snapshot_sequence', whole(sequence),
    'snapshot_stamp', stamp, 'log_weight', 0)
end

local function is_whole(snapshot)
  return redis.call('LLEN', base .. 'snapshot:' .. snapshot[1]) == snapshot[2]
end
