-- Take a feed's lease, unless a living worker has it and is to be waited for. Returns the scorer's hash.
-- A standby that means to go on from what it has read gives its fence.
local workers, scorer = KEYS[2], KEYS[3]
local stamp, id, fence, feed, waits = take(), take(), take(), take(), take() == '1'
local standby_fence = take()
expect(state, 'stamp', stamp)
if standby_fence ~= '' then
  expect(scorer, 'standby_fence', standby_fence)
  expect_no_miss(scorer, feed)
end
local owner = redis.call('HGET', scorer, 'owner')
if not number('latest:' .. feed) or not is_alive(redis.call('HGET', workers, id)) then
  return false
end
local is_current = redis.call('HGET', scorer, 'stamp') == stamp
if waits and is_current and owner and owner ~= id and is_alive(redis.call('HGET', workers, owner)) then
  return false
end
if not is_current then
  -- It holds a block number, and those may have started again.
  redis.call('HDEL', scorer, 'scrubbed')
end
if standby_fence ~= '' and redis.call('HEXISTS', scorer, 'standby_ready') == 1 then
  redis.call('HSET', scorer, 'owner_ready', 1)
else
  redis.call('HDEL', scorer, 'owner_ready')
end
if not is_current or redis.call('HGET', scorer, 'standby') == id then
  vacate_standby(scorer)
end
redis.call('HSET', scorer, 'owner', id, 'fence', fence, 'stamp', stamp)
return redis.call('HGETALL', scorer)
