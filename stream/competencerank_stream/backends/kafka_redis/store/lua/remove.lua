-- Drop a feed with its views, whose keys follow the feed's. The new epoch makes ingest redo a batch that has the feed.
local feed, epoch, removed, latest = fenced(), take(), take(), take()
if latest ~= '' then
  expect(state, 'latest:' .. feed, latest)
end
for i = 2, #KEYS do
  redis.call('UNLINK', KEYS[i])
end
for _, name in ipairs({
  'latest', 'blocks', 'clock', 'first', 'arrived', 'live', 'late', 'bad', 'gap', 'spared', 'refill', 'large',
  'expired',
}) do
  redis.call('HDEL', state, name .. ':' .. feed)
end
if removed ~= '' then
  redis.call('HSET', state, 'removed:' .. feed, removed)
end
redis.call('HINCRBY', state, 'feeds', -1)
redis.call('HSET', state, 'epoch', epoch)
touch()
