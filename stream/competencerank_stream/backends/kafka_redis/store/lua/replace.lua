-- Put one block, or none, in the place of others, unless one of them has expired meanwhile.
-- A standby that has begun to read, and has not got as far as block `needed`, must start over.
local feed, blocks, catalogue = fenced(), KEYS[2], KEYS[3]
local old, needed, member, last, data = cjson.decode(take()), tonumber(take()), take(), take(), take()
for _, gone in ipairs(old) do
  if not redis.call('ZSCORE', catalogue, gone) then
    return false
  end
end
for _, gone in ipairs(old) do
  redis.call('HDEL', blocks, gone:match('^%d+'))
  redis.call('ZREM', catalogue, gone)
end
if member then
  redis.call('HSET', blocks, member:match('^%d+'), data)
  redis.call('ZADD', catalogue, last, member)
end
redis.call('HINCRBY', state, 'blocks:' .. feed, (member and 1 or 0) - #old)
if tonumber(redis.call('HGET', KEYS[4], 'standby_read') or needed) < needed then
  vacate_standby(KEYS[4])
end
return true
