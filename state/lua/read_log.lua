local failure, head = check_mark(request.after)
if failure then return failure end

local elements, size, last = {}, 0, request.after[1]
while last < head and size <= request.reply_bytes do
  local element = redis.call('LINDEX', log, whole(last - head))
  if string.sub(element, 1, 1) == '@' then
    for key in string.gmatch(element, '[^@ ]+') do
      local length = redis.call('STRLEN', base .. key)
      if length == 0 then return damaged('a part of its log is gone') end
      size = size + length
    end
  end
  elements[#elements + 1], size, last = element, size + #element + request.entry_weight, last + 1
end
return {redis.call('LINDEX', stamps, whole(last - head - 1)), elements, head - last}
