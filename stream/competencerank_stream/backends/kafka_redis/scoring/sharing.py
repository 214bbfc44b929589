"""Which scorer should hold a feed, and which should stand by for a large one. All work out the same."""

import hashlib
from collections.abc import Set
from contextlib import suppress
from pathlib import Path

import psutil

from competencerank_stream.backends.kafka_redis.store.lease import Places

BYTES_PER_EVENT = 200  # What docs/deployment.md says to allow.
_CGROUP_FILES = {  # Of versions 2 and 1, by what their statistics call the idle part of the file cache.
    "inactive_file": ("memory.max", "memory.current", "memory.stat"),
    "total_inactive_file": ("memory/memory.limit_in_bytes", "memory/memory.usage_in_bytes", "memory/memory.stat"),
}


def holder_of(feed: str, scorers: Set[str]) -> str | None:
    """When a scorer comes or goes, only its own feeds move."""
    return max(scorers, key=lambda scorer: hashlib.blake2s(f"{scorer}/{feed}".encode()).digest(), default=None)


def holder_and_standby(feed: str, scorers: Set[str], present: Places) -> tuple[str | None, str | None]:
    """A large feed takes long to read, so it goes to the scorer that has it, and only among equals to the first."""
    holder = first = holder_of(feed, scorers)
    is_held = present.holder in scorers
    if is_held and present.is_holder_ready:
        holder = first if present.is_standby_ready and present.standby == first else present.holder
    elif present.standby in scorers and (present.is_standby_ready or not is_held):
        holder = present.standby
    return holder, holder_of(feed, scorers - {holder})


def free_memory(cgroup: Path = Path("/sys/fs/cgroup")) -> int:
    """In bytes, within a container's limit. Its usage counts the file cache, which may grow up to that limit."""
    free: int = psutil.virtual_memory().available
    for cache, names in _CGROUP_FILES.items():
        with suppress(OSError, ValueError):
            limit, used, statistics = ((cgroup / name).read_text() for name in names)
            idle = dict(map(str.split, statistics.splitlines())).get(cache, 0)
            free = min(free, int(limit) - int(used) + int(idle))
    return free
