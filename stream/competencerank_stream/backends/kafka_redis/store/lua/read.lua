-- Returns the feed's blocks with the given numbers, '' for one that is gone, until they reach a size.
-- Returns nothing if the feed has fewer blocks than were written.
local blocks, catalogue, scorer = KEYS[2], KEYS[3], KEYS[4]
local feed, is_standby = fenced(true)
if is_standby then
  expect_no_miss(scorer, feed)
end
local count = number('blocks:' .. feed) or 0
if redis.call('HLEN', blocks) ~= count or redis.call('ZCARD', catalogue) ~= count then
  return false
end
local room, found = tonumber(take()), {}
while room > 0 and taken < #ARGV do
  table.insert(found, redis.call('HGET', blocks, take()) or '')
  room = room - #found[#found]
end
if is_standby and #found > 0 then
  -- By the next number if there is one, since a standby's very first block is out of order.
  redis.call('HSET', scorer, 'standby_read', taken < #ARGV and take() - 1 or ARGV[taken])
end
return found
