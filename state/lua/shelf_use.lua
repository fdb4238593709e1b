local name = request.shelf
local last, oldest = number(name .. ':last'), number(name .. ':first_rows')
while oldest <= last and redis.call('EXISTS', base .. name .. ':rows:' .. oldest) == 0 do
  oldest = oldest + 1
end
return {
  number(name .. ':first_index'), last, number(name .. ':rows') + number(name .. ':index'),
  oldest <= last and redis.call('HGET', base .. name .. ':pages', 'time:' .. oldest) or '',
}
