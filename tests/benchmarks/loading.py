"""From the end of a lease to the next board, in a feed shaped like Bluesky with 40M events in its window.

One successor has stood by, and one starts cold and is timed from its claim. After a kill, `--lease` passes first.
That needs 16 GB of memory; try `--scale 0.1` first. The events skip Kafka, which a takeover does not read.
"""

import time
from concurrent.futures import ThreadPoolExecutor
from itertools import chain

from competencerank.times import DAY, SECOND
from competencerank_stream.backends.kafka_redis.ingest.batches import Batcher
from competencerank_stream.backends.kafka_redis.ingest.records import Record, Records
from competencerank_stream.backends.kafka_redis.store.lease import LARGE, Lease
from competencerank_stream.backends.kafka_redis.store.membership import Membership
from competencerank_stream.backends.kafka_redis.store.scripts import Database
from competencerank_stream.backends.kafka_redis.store.settings import SharedSettings
from competencerank_stream.backends.kafka_redis.store.writer import BlockWriter
from competencerank_stream.config.worker import WorkerBoards
from tests.benchmarks.bluesky import TODAY, Bluesky
from tests.benchmarks.deployments import deployment, services
from tests.benchmarks.harness import Row, timed
from tests.stream.worker.feeds import essence
from tests.support.waiting import wait_until

GOAL, PATIENCE, LINES_IN_A_RECORD = 10, 600, 1000
UNSCORED = 70 * SECOND  # The most by which a standby's last refresh is older than its takeover.


def run(options):
    network = Bluesky(options.scaled(40_000_000))
    with services() as addresses, deployment(*addresses, "24h") as live:
        store(live, chain(network.week(), network.day()))
        _, first, scorer = cold_start(live)
        peak = finish(live, scorer)
        recent = network.lines(max(network.daily * UNSCORED // DAY, 1), TODAY + DAY, UNSCORED)
        warm, second, scorer = from_standby(live, recent, after=first.seq)
        peak = max(peak, finish(live, scorer))
        # An event that changes no score, so that a board is owed and must equal the last.
        store(live, [b'{"kind":"delete","ref":"nothing","time":%d}' % (TODAY + DAY)])
        cold, third, _ = cold_start(live, after=second.seq)
    assert second.window != first.window, "the standby's board lacks the latest events"
    assert essence(third) == essence(second, exact=False), "the standby's board differs from a recomputation"
    note = f"{second.accounts:,} accounts, {second.links:,} links; a scorer's peak is {peak / 1e9:.1f} GB"
    work = f"first board after a takeover, {network.daily:,} events"
    yield Row(f"{work}, with a scorer standing by", warm, "goal", GOAL, 1, note=note)
    yield Row(f"{work}, from a cold start", cold, "goal", GOAL, 1)


def joined(live, roles=(), lease=0):
    member = Membership(Database(live.connection), SharedSettings.of(WorkerBoards(window=live.window)), roles, lease)
    member.report()
    return member


def store(live, batches):
    member = joined(live)
    batcher, writer = Batcher(member), BlockWriter(member.database)

    def commit(data):
        lines, state, now = data.splitlines(), member.state(), int(time.time() * 1000)
        values = [b"\n".join(lines[at : at + LINES_IN_A_RECORD]) for at in range(0, len(lines), LINES_IN_A_RECORD)]
        batch, rejected = batcher.prepare(state, {}, {0: Records.of([Record(value, 0, 0, now) for value in values])})
        assert not rejected
        writer.commit(state, batch)

    with ThreadPoolExecutor(1) as pool:  # The next batch is made meanwhile.
        pending = pool.submit(int)
        for data in batches:
            pending.result()
            pending = pool.submit(commit, data)
        pending.result()


def cold_start(live, after=0):
    scorer = live.worker("--role", "score", pace=())
    scorer.wait_for("scoring a feed")
    return *timed(next_board, live, after), scorer


def from_standby(live, recent, after):
    """This process holds the lease until then, so that the machine needs memory for one scorer only."""
    holder = joined(live, ["score"], 2 * PATIENCE * SECOND)
    if not (lease := Lease.claim(holder, holder.state(), "default")).is_large:
        lease.mark_size(LARGE)  # At a small scale.
    lease.mark_ready()
    scorer = live.worker("--role", "score", pace=())
    wait_until(lambda: live.store.status().feeds[0].standby, "the standby", timeout=PATIENCE)
    store(live, recent)
    assert "scoring a feed" not in scorer.stderr
    holder.leave()
    return *timed(next_board, live, after), scorer


def next_board(live, after):
    (board,) = wait_until(lambda: live.store.history("default", after), "a board", timeout=PATIENCE, pause=0.02)
    return board


def finish(live, scorer):
    """Stop it once it has stored its snapshot. Returns its peak of memory."""
    seq = live.store.board("default").seq
    wait_until(lambda: live.store.snapshot_seq("default") == seq, "its snapshot", timeout=PATIENCE)
    peak = scorer.peak_bytes()
    scorer.stop()
    return peak
