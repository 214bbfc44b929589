-- Store a batch's blocks, counts and offsets, if the offsets are still where the batch began.
-- After the state, the keys are each feed's blocks and catalogue.
expect(state, 'epoch', take())
local stamp = tonumber(take())
local moves, ends, counts, feeds = cjson.decode(take()), cjson.decode(take()), cjson.decode(take()), cjson.decode(take())
for partition, span in pairs(moves) do
  expect(state, 'offset:' .. partition, span[1], '0')
end
-- Redis serves no scorer meanwhile, so each feed's fields are read in one call, and written in one.
local FIELDS = { 'latest', 'blocks', 'clock', 'arrived', 'first', 'spared', 'expired' }
for _, feed in ipairs(feeds) do
  local fields = {}
  for i, field in ipairs(FIELDS) do
    fields[i] = field .. ':' .. feed.name
  end
  feed.was = {}
  for i, value in ipairs(server.call('HMGET', state, unpack(fields))) do
    feed.was[FIELDS[i]] = tonumber(value)
  end
  if not feed.was.latest then
    error({ err = 'OUTDATED feed' })
  end
end

local noticed = number('noticed')
for i, feed in ipairs(feeds) do
  local blocks, catalogue, was, arrival = KEYS[2 * i], KEYS[2 * i + 1], feed.was, feed.arrival
  local changed = { latest = was.latest + feed.blocks, blocks = (was.blocks or 0) + feed.blocks }
  for block = was.latest + 1, changed.latest do
    local name, data, description, last = string.format('%d', block), take(), take(), take()
    server.call('HSET', blocks, name, data)
    server.call('ZADD', catalogue, last, name .. ':' .. description)
  end
  -- Here rather than in the scorer, so that Redis stays bounded without one.
  for _, member in ipairs(server.call('ZRANGEBYSCORE', catalogue, '-inf', '(' .. feed.horizon)) do
    local block = member:match('^%d+')
    server.call('HDEL', blocks, block)
    server.call('ZREM', catalogue, member)
    changed.blocks = changed.blocks - 1
    changed.expired = math.max(changed.expired or was.expired or 0, block)
  end
  if arrival ~= cjson.null then
    if feed.clock > (was.clock or -math.huge) then
      changed.clock, changed.live = feed.clock, arrival.is_live and 1 or 0
    end
    if arrival.since > (noticed or math.huge) then
      changed.spared = not was.clock and noticed or nil
    elseif was.spared then
      server.call('HDEL', state, 'spared:' .. feed.name)
    end
    changed.arrived = math.max(was.arrived or arrival.stamp, arrival.stamp)
    -- A feed that was filled in format 1 has none, and began earlier than any event that comes now.
    if was.first or not was.clock then
      changed.first = math.min(was.first or arrival.first, arrival.first)
    end
  end
  local words = {}
  for field, value in pairs(changed) do
    table.insert(words, field .. ':' .. feed.name)
    table.insert(words, string.format('%d', value))
  end
  server.call('HSET', state, unpack(words))
end

local lines, rejected = 0, 0
for field, count in pairs(counts) do
  redis.call('HINCRBY', state, field, count)
  if field:match('^rejected:') then
    lines, rejected = lines + count, rejected + count
  end
end
lines = lines + counts.events
-- Earlier lines fade, so that these two describe about the latest RECENT.
local RECENT, earlier = 10000, number('recent:lines') or 0
local kept = math.min(math.max(RECENT - lines, 0) / math.max(earlier, 1), 1)
for field, count in pairs({ ['recent:lines'] = lines, ['recent:rejected'] = rejected }) do
  redis.call('HSET', state, field, (number(field) or 0) * kept + count)
end

for partition, offset in pairs(ends) do
  raise('end:' .. partition, offset)
end
for partition, span in pairs(moves) do
  redis.call('HSET', state, 'offset:' .. partition, span[2], 'next:' .. partition, span[3])
  raise('seen:' .. partition, tonumber(span[2]))
end
raise('newest', stamp)
touch()
