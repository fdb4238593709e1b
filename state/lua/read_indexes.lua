local name, indexes = request.shelf, {}
for at, page in ipairs(request.pages) do
  local field = 'index:' .. page
  local key = base .. name .. ':' .. field
  -- A page of a shelf without a retention leaves only by being dropped, and its size goes with it.
  if redis.call('EXISTS', key) == 0 and number(name .. ':seconds') == 0
    and redis.call('HEXISTS', base .. name .. ':pages', field) == 1 then
    return damaged('a page of its ' .. name .. ' is gone')
  end
  indexes[at] = redis.call('GETRANGE', key, at == 1 and whole(request.start) or 0, -1)
end
return indexes
