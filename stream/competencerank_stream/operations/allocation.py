"""Sets up the process's memory management, for a long life or for a short run."""

import ctypes
import gc
import platform
import threading
import time
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD, _M_ARENA_MAX = -1, -3, -8
_LARGEST_REUSED = 16 << 20  # Larger arrays would leave gaps as they grow.
_REST_SECONDS, _RESTING_SHARE = 2, 0.2
_IS_GLIBC = platform.libc_ver()[0] == "glibc"


def reuse_freed_memory(spare: int = 256 << 20) -> None:
    """glibc would ask for fresh pages for every block and refresh, which takes a fifth of `rank`."""
    if _IS_GLIBC:
        for option, value in {_M_MMAP_THRESHOLD: _LARGEST_REUSED, _M_TRIM_THRESHOLD: spare, _M_ARENA_MAX: 1}.items():
            ctypes.CDLL(None).mallopt(option, value)


@cache
def return_freed_memory() -> None:
    """Reuse it while busy. At rest the process would otherwise keep all that its largest refresh once needed."""
    reuse_freed_memory(spare=64 << 20)
    if _IS_GLIBC:
        threading.Thread(target=_trim_at_rest, name="trim", daemon=True).start()


def _trim_at_rest() -> None:
    while True:
        began = time.process_time()
        time.sleep(_REST_SECONDS)
        if time.process_time() - began < _RESTING_SHARE * _REST_SECONDS:
            ctypes.CDLL(None).malloc_trim(0)


def collect_garbage_seldom() -> None:
    """What is loaded by now stays, and need not be searched for cycles after every few hundred records."""
    gc.freeze()
    gc.set_threshold(100_000)
