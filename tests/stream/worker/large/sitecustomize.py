"""On a worker's PYTHONPATH, this makes every feed of 100 events a large one. A file FREE holds the free bytes."""

import os
from pathlib import Path

from competencerank_stream.backends.kafka_redis.scoring import backend, compaction
from competencerank_stream.backends.kafka_redis.store import lease

lease.LARGE, compaction._STANDBY_SECONDS = 100, 0
backend._LEASES_BETWEEN_STANDBYS = 1  # A worker that a busy machine made late would use up most of a test's patience.
if free := os.environ.get("FREE"):
    backend.free_memory = lambda: int(Path(free).read_text() or 0)
