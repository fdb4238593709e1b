local failure, head = check_mark(request.after)
if failure then return failure end

-- A part starts with '+' when its entry goes on in the next. A reply ends with a whole entry.
local parts, size, last = {}, 0, request.after[1]
while last < head do
  local part = redis.call('LINDEX', log, whole(last - head))
  parts[#parts + 1], size, last = part, size + #part + request.entry_weight, last + 1
  if size > request.reply_bytes and string.sub(part, 1, 1) ~= '+' then break end
end
return {redis.call('LINDEX', stamps, whole(last - head - 1)), parts, head - last}
