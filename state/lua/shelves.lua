-- A shelf is the keys <shelf>:rows:<page> and <shelf>:index:<page>. The meta hash has its last
-- page and, for rows and index each, the first page kept and the bytes held. <shelf>:pages has
-- each page's sizes and time, which outlive a page that expires.

local function drop_first_page(name, part)
  local page = redis.call('HINCRBY', meta, name .. ':first_' .. part, 1) - 1
  local pages, field = base .. name .. ':pages', part .. ':' .. page
  redis.call('HINCRBY', meta, name .. ':' .. part, whole(0 - (redis.call('HGET', pages, field) or 0)))
  redis.call('HDEL', pages, field)
  if part == 'rows' then redis.call('HDEL', pages, 'time:' .. page) end
  redis.call('UNLINK', base .. name .. ':' .. field)
end

local function empty_shelf(name)
  local after_last = redis.call('HINCRBY', meta, name .. ':last', 1)
  for _, part in ipairs({'rows', 'index'}) do
    while number(name .. ':first_' .. part) < after_last do drop_first_page(name, part) end
  end
end

-- APPEND doubles what it allocates; a copy gives the spare room back.
local function compact(key)
  local held = redis.call('STRLEN', key)
  -- Some servers forbid MEMORY, and a script must not fail half-way.
  if held > 0 and (tonumber(redis.pcall('MEMORY', 'USAGE', key)) or math.huge) > 1.3 * held then
    redis.call('SET', key, redis.call('GET', key), 'KEEPTTL')
  end
end

local function page_with_room(name, size, alone)
  local page = number(name .. ':last')
  local rows = base .. name .. ':rows:' .. page
  local written = tonumber(redis.call('HGET', base .. name .. ':pages', 'rows:' .. page) or 0)
  local held = redis.call('STRLEN', rows)
  local now = tonumber(redis.call('TIME')[1])
  local opened = tonumber(redis.call('HGET', base .. name .. ':pages', 'time:' .. page) or now)
  -- A page expires whole, so a quiet stream must not keep one open for long.
  local has_room = held == written and held + size <= request.page_bytes and now - opened < 3600
  if written == 0 or (has_room and not alone) then
    return page, now, written == 0
  end
  compact(rows)
  compact(base .. name .. ':index:' .. page)
  return redis.call('HINCRBY', meta, name .. ':last', 1), now, true
end

-- A long piece is staged beforehand, under the keys <staged>rows and <staged>index.
local function adopt(staged, key)
  redis.call('PERSIST', staged)
  redis.call('RENAME', staged, key)
  return redis.call('STRLEN', key)
end

local function shelve(piece)
  local shelf, staged = piece.shelf, piece.staged ~= ''
  local name, seconds = shelf[1], shelf[4]
  local pages = base .. name .. ':pages'
  local rows, index = '', ''
  if not staged then rows, index = next_blob(), next_blob() end
  local page, now, is_new = page_with_room(name, #rows, staged)
  if is_new then
    redis.call('HSET', pages, 'time:' .. page, whole(now))
    if seconds > 0 then redis.call('HSET', meta, name .. ':seconds', whole(seconds)) end
  end
  for _, side in ipairs({{'rows', rows, shelf[2]}, {'index', index, shelf[3]}}) do
    local part, bytes, bound = unpack(side)
    local key = base .. name .. ':' .. part .. ':' .. page
    local added = staged and adopt(base .. piece.staged .. part, key) or #bytes
    if #bytes > 0 then redis.call('APPEND', key, bytes) end
    if is_new and seconds > 0 then redis.call('EXPIRE', key, whole(seconds + 3600)) end
    redis.call('HINCRBY', pages, part .. ':' .. page, added)
    local held = redis.call('HINCRBY', meta, name .. ':' .. part, added)
    while is_new or held > bound do
      local first = number(name .. ':first_' .. part)
      local expired = redis.call('EXISTS', base .. name .. ':' .. part .. ':' .. first) == 0
      if first >= page or not (expired or held > bound) then break end
      drop_first_page(name, part)
      held = number(name .. ':' .. part)
    end
  end
  -- Rows without an index could be neither found nor erased.
  while number(name .. ':first_rows') < number(name .. ':first_index') do drop_first_page(name, 'rows') end
end
