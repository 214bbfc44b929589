-- Comes before every script.
local state = KEYS[1]

-- Left to itself Redis 7.2 writes a round number as 1.7e+12, which its own integer commands refuse.
local server = redis
local redis = {
  call = function(...)
    local words = { ... }
    for i, word in ipairs(words) do
      if type(word) == 'number' then
        words[i] = string.format('%.17g', word)
      end
    end
    return server.call(unpack(words))
  end,
}

local taken = 0
local function take()
  taken = taken + 1
  return ARGV[taken]
end

local function number(field)
  return tonumber(redis.call('HGET', state, field))
end

local function expect(key, field, value, default)
  if (redis.call('HGET', key, field) or default) ~= value then
    error({ err = 'OUTDATED ' .. field })
  end
end

-- Lets readers tell in one short request whether anything is new. A time, since a count would recur after a restore.
local function touch()
  local time = redis.call('TIME')
  redis.call('HSET', state, 'version', math.max(time[1] * 1000000 + time[2], (number('version') or 0) + 1))
end

local function now()
  local time = redis.call('TIME')
  return time[1] * 1000 + math.floor(time[2] / 1000)
end

local function is_alive(member)
  return member and cjson.decode(member)['until'] > now()
end

-- The numbers in the fields `<name>:…`, by the rest of the field.
local function group(name)
  local found, fields = {}, redis.call('HGETALL', state)
  for i = 1, #fields, 2 do
    if fields[i]:sub(1, #name + 1) == name .. ':' then
      found[fields[i]:sub(#name + 2)] = tonumber(fields[i + 1])
    end
  end
  return found
end

local function raise(field, value)
  redis.call('HSET', state, field, math.max(number(field) or value, value))
end

-- Any feed may lack events up to a time, but for one that is first heard of after now.
local function note_gap(gap)
  raise('gap', gap)
  redis.call('HSET', state, 'noticed', now())
end

-- Have the topic read again, for the events of some feeds before some times.
local function rewind(wanted, epoch)
  local offsets, refilling = group('offset'), false
  for partition, seen in pairs(group('seen')) do
    refilling = refilling or offsets[partition] < seen
  end
  for feed in pairs(refilling and {} or group('refill')) do
    redis.call('HDEL', state, 'refill:' .. feed)
  end
  for feed, before in pairs(wanted) do
    raise('refill:' .. feed, before)
    if number('replaced') then
      raise('gap:' .. feed, number('replaced'))
    end
  end
  for partition in pairs(offsets) do
    redis.call('HSET', state, 'offset:' .. partition, 0)
  end
  redis.call('HSET', state, 'epoch', epoch)
  touch()
end

local function vacate_standby(scorer)
  return redis.call('HDEL', scorer, 'standby', 'standby_fence', 'standby_ready', 'standby_from', 'standby_read')
end

-- A standby must start over once a block has expired that it has not read, unless the snapshot had its names.
local function expect_no_miss(scorer, feed)
  local from, read = unpack(redis.call('HMGET', scorer, 'standby_from', 'standby_read'))
  if (number('expired:' .. feed) or 0) > math.max(from or 0, read or 0) then
    error({ err = 'OUTDATED expired' })
  end
end

-- Opens a script of a lease's holder, whose keys are the state and then the feed's, and returns the feed.
-- The fence changes with each such script, so it also gives away a Redis that has gone back in time.
-- A standby has a fence of its own, which opens only a script that `reads`. The second result tells of that.
local function fenced(reads)
  expect(state, 'stamp', take())
  local fence, next_fence = take(), take()
  local field = reads and redis.call('HGET', KEYS[4], 'standby_fence') == fence and 'standby_fence' or 'fence'
  expect(KEYS[4], field, fence)
  if next_fence ~= fence then
    redis.call('HSET', KEYS[4], field, next_fence)
  end
  return take(), field == 'standby_fence'
end
