"""On a worker's PYTHONPATH, this makes every feed of 100 events a large one. BYTES_PER_EVENT sets what it needs."""

import os

from competencerank_stream.backends.kafka_redis.scoring import compaction, sharing
from competencerank_stream.backends.kafka_redis.store import lease

lease.LARGE, compaction._STANDBY_SECONDS = 100, 0
sharing.BYTES_PER_EVENT = int(os.environ.get("BYTES_PER_EVENT", sharing.BYTES_PER_EVENT))
