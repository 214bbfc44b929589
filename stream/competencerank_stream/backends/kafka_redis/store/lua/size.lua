-- Tell all scorers how many events a large feed has, or with 0 that it is not large.
local field, events = 'large:' .. fenced(), take()
if events == '0' then
  redis.call('HDEL', state, field)
else
  redis.call('HSET', state, field, events)
end
touch()
