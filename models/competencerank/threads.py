"""Helper threads. They sleep between jobs, since starting them costs a small solve a tenth of its time."""

import os
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import cache, partial
from itertools import chain, repeat
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

MOST_THREADS = 4
WORK_PER_THREAD = 75_000
_unfinished = set[Future[Any]]()
on_abandon: list[Callable[[], None]] = []


def thread_count(work: int) -> int:
    """How many threads, the caller's included, pay off for a pass over this many links and nodes."""
    if work < 2 * WORK_PER_THREAD:
        return 1
    return min(usable_cores(), work // WORK_PER_THREAD)


def usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
    return min(cores, _quota(), MOST_THREADS)


@cache
def _quota(root: Path = Path("/sys/fs/cgroup")) -> int:
    """The cores that a container's CPU quota is worth. More threads than that would all be stopped in turn."""
    for files in ("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us"):
        with suppress(OSError, ValueError):
            quota, period = map(int, " ".join((root / name).read_text() for name in files).split())
            return max(quota // period, 1) if quota > 0 else MOST_THREADS
    return MOST_THREADS


@cache
def helpers(count: int = MOST_THREADS - 1) -> ThreadPoolExecutor:
    """All jobs share them, so never wait for a job that has not begun."""
    return ThreadPoolExecutor(count, "solver")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=helpers.cache_clear)
    os.register_at_fork(after_in_child=_unfinished.clear)


def abandon_helpers() -> None:
    """For a process that was told to end. Python waits for its helpers, so this ends what they may wait for."""
    for stop in on_abandon:
        stop()


def _submit(work: Callable[[], Result], pool: ThreadPoolExecutor) -> Future[Result] | None:
    """None once the main thread has ended: helpers take no more work then, but other threads may still rank."""
    try:
        return pool.submit(work)
    except RuntimeError as error:
        if "cannot schedule" not in str(error):  # After any other fault the work is already in the queue.
            raise
        return None


def _begin(work: Callable[[], Result], pool: ThreadPoolExecutor) -> Future[Result] | None:
    if job := _submit(work, pool):
        _unfinished.add(job)
        job.add_done_callback(_unfinished.discard)
    return job


def in_background(work: Callable[[], Result], is_worth_it: bool = True) -> Callable[[], Result]:
    """Returns a function that waits for the result, and does the work itself if no helper has begun it."""
    job = _begin(work, helpers()) if is_worth_it and usable_cores() > 1 else None
    results: list[Result] = []  # Wrapping with `cache` takes longer than a small feed's work.

    def result() -> Result:
        if not results:
            results.append(work() if job is None or job.cancel() else job.result())
        return results[0]

    return result


def on_free_cores(works: Sequence[Callable[[], object]]) -> list[Future[object]]:
    """Start works that spin while they wait. One that would share a core with a background job lets it end first."""

    def after(work: Callable[[], object], job: Future[Any] | None) -> object:
        wait([job] if job else [])
        return work()

    before = chain([None] * (usable_cores() - 1 - len(_unfinished)), _unfinished.copy(), repeat(None))
    jobs = [_submit(partial(after, work, job), helpers()) for work, job in zip(works, before, strict=False)]
    return [job for job in jobs if job]


def in_order(works: Iterable[Callable[[], Result] | None], spare: int = 1) -> Iterator[Result]:
    """Each result, while a work for each other core and `spare` more are under way. After None the source may pause.

    The caller is one of the workers, so that there is one for each core. More would only queue for the GIL.
    """
    others, running = usable_cores() - 1, deque[tuple[Callable[[], Result], Future[Result] | None]]()
    for work in chain(works, [None]):
        if work:
            running.append((work, _begin(work, helpers(others)) if others else None))
        while len(running) > (others + spare if work and others else 0):
            yield _first_result(running)


def _first_result(running: deque[tuple[Callable[[], Result], Future[Result] | None]]) -> Result:
    """While a helper is at the first, the caller does later ones that none has begun."""
    work, job = running.popleft()
    if job is None or job.cancel():
        return work()
    for place, (later, waiting) in enumerate(list(running)):
        if not job.done() and waiting and waiting.cancel():
            running[place] = later, (done := Future[Result]())
            try:
                done.set_result(later())
            except Exception as error:  # It is raised in its turn.
                done.set_exception(error)
    return job.result()


def ahead(parts: Iterator[Result]) -> Iterator[Result]:
    """Makes each part on a helper while the one before is used. Not for a pipe, whose wait cannot be ended."""
    others, make = usable_cores() - 1, partial(next, parts, None)
    part = make()
    while part is not None:
        coming = _begin(make, helpers(others)) if others else None
        yield part
        part = make() if coming is None or coming.cancel() else coming.result()


def side_by_side(function: Callable[..., bool], calls: Iterable[tuple[Any, ...]]) -> bool:
    """Make every call, and say whether all returned True."""
    own, *others = calls
    results = [in_background(partial(function, *call)) for call in others]
    return all([function(*own), *(result() for result in results)])
