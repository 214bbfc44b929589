-- Take the place of a feed's standby, say that it is ready, or leave it. Taking it returns the scorer's hash.
local workers, scorer = KEYS[2], KEYS[3]
local stamp, id, action, fence, waits = take(), take(), take(), take(), take() == '1'
expect(state, 'stamp', stamp)
if action ~= 'take' then
  expect(scorer, 'standby', id)
  return action == 'ready' and redis.call('HSET', scorer, 'standby_ready', 1) or vacate_standby(scorer)
end

local function is_living(field)
  local worker = redis.call('HGET', scorer, field)
  return worker and worker ~= id and is_alive(redis.call('HGET', workers, worker))
end

-- Until a holder is ready, the feed may still move, above all to its present standby.
local is_held = is_living('owner') and redis.call('HEXISTS', scorer, 'owner_ready') == 1
if not is_held or redis.call('HGET', scorer, 'stamp') ~= stamp or (waits and is_living('standby')) then
  return false
end
vacate_standby(scorer)
local scrubbed = redis.call('HGET', scorer, 'scrubbed') or 0
redis.call('HSET', scorer, 'standby', id, 'standby_fence', fence, 'standby_from', scrubbed)
return redis.call('HGETALL', scorer)
