import subprocess
import sys
import threading

import pytest

from competencerank import threads


@pytest.mark.parametrize(
    ("files", "cores"),
    [
        ({"cpu.max": "200000 100000\n"}, 2),
        ({"cpu.max": "50000 100000\n"}, 1),
        ({"cpu.max": "max 100000\n"}, threads.MOST_THREADS),
        ({"cpu/cpu.cfs_quota_us": "300000\n", "cpu/cpu.cfs_period_us": "100000\n"}, 3),
        ({"cpu/cpu.cfs_quota_us": "-1\n", "cpu/cpu.cfs_period_us": "100000\n"}, threads.MOST_THREADS),
    ],
)
def test_threads_follow_the_quota_of_a_container(tmp_path, files, cores):
    (tmp_path / "cpu").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    assert threads._quota(tmp_path) == cores


def test_work_is_done_after_the_main_thread_has_ended():
    program = """
import atexit
from competencerank import threads
threads.usable_cores = lambda: 2
atexit.register(lambda: print(threads.in_background(lambda: 7)(), threads.on_free_cores([print])))
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"7 []"


@pytest.mark.parametrize("cores", [1, 2, 4])
def test_results_come_in_order_and_none_waits_for_a_slow_source(monkeypatch, cores):
    monkeypatch.setattr(threads, "usable_cores", lambda: cores)
    results = []

    def works():
        yield from (number.__int__ for number in range(20))
        yield None
        assert results == [*range(20)]
        yield (20).__int__

    for result in threads.in_order(works()):
        results.append(result)
    assert results == [*range(21)]


def test_the_caller_takes_on_later_work_and_raises_its_fault_in_turn(monkeypatch):
    monkeypatch.setattr(threads, "usable_cores", lambda: 2)
    begun, failed = threading.Event(), threading.Event()

    def fail():
        failed.set()
        raise KeyError

    def works():
        yield lambda: begun.set() or failed.wait(60)
        assert begun.wait(60)
        yield fail

    results = threads.in_order(works())
    assert next(results)
    with pytest.raises(KeyError):
        next(results)
