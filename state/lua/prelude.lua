-- Stands before every script. KEYS[1] is the detector's meta hash, and the other keys sit beside it.
-- ARGV[1] is the request as JSON; byte strings follow it, and are taken in order by next_blob.
-- Redis never rolls a script back, so each one checks everything before its first write.
local meta = KEYS[1]
local base = string.sub(meta, 1, -#'meta' - 1)
local log, stamps = base .. 'log', base .. 'stamps'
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

-- The log holds parts `trimmed + 1` to `head`. The stamps hold one more: that of part `trimmed`.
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
