-- Drop a feed's blocks, and have its events read again. Its standby must start anew. Other feeds keep theirs.
local feed, epoch, removed = fenced(), take(), take()
redis.call('UNLINK', KEYS[2], KEYS[3])
vacate_standby(KEYS[4])
redis.call('HSET', state, 'blocks:' .. feed, 0)
if removed ~= '' then
  redis.call('HSET', state, 'removed:' .. feed, removed)
  redis.call('HDEL', state, 'clock:' .. feed, 'first:' .. feed)
end
rewind({ [feed] = 1e15 }, epoch)
