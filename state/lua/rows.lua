-- Reads spans of a shelf's pages, or overwrites them with zeros.
local rows = {}
for at, span in ipairs(request.spans) do
  local key, start, length = base .. request.shelf .. ':rows:' .. span[1], span[2], span[3]
  if not request.erase then
    rows[at] = length > 0 and redis.call('GETRANGE', key, start, start + length - 1) or ''
  elseif redis.call('EXISTS', key) == 1 then
    redis.call('SETRANGE', key, start, string.rep('\0', length))
  end
end
return rows
