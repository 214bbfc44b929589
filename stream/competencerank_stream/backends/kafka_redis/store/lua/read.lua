-- Returns the feed's blocks with the given numbers, '' for one that is gone, until they reach a size.
-- Returns nothing if the feed has fewer blocks than were written.
local feed, blocks, catalogue = fenced(true), KEYS[2], KEYS[3]
local count = number('blocks:' .. feed) or 0
if redis.call('HLEN', blocks) ~= count or redis.call('ZCARD', catalogue) ~= count then
  return false
end
local room, found = tonumber(take()), {}
while room > 0 and taken < #ARGV do
  table.insert(found, redis.call('HGET', blocks, take()) or '')
  room = room - #found[#found]
end
return found
