"""Random faults under load. Every board that is published on the way must be right, not only the last."""

import asyncio
import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from threading import Event

import pytest
from aiokafka import AIOKafkaProducer

from competencerank import Ranker
from competencerank.events.decoding import parse_time
from competencerank.messages import Board
from competencerank_stream.backends.kafka_redis.clients.redis_clients import open_redis
from competencerank_stream.config.connection import Connection
from deploy.stack import RedisServer
from tests.models.networks import START, posts
from tests.models.test_ranker_properties import messy_feed
from tests.stream.worker.deployment import LARGE_FEEDS, Deployment
from tests.stream.worker.feeds import agrees, chatter
from tests.stream.worker.test_ingest_faults import line, send_packed
from tests.support.forwarding import Forwarder
from tests.support.managed import managed_kafka

FEEDS = ["first", "second", "third"]
FAULT_EVERY = 4
SHORT = "5m"  # The window of each feed's second view.
_BATCH = 100


def ordered_batch(feed, number):
    """By turns a community and a star, for 1.5 windows each."""
    events = chatter(_BATCH, START + number * _BATCH, seed=number, feed=feed)
    hub = {"kind": "reply", "target": "the-hub"}
    return [event | hub if number // 9 % 2 and event["kind"] != "delete" else event for event in events]


def load(live, done):
    """An ordered feed keeps to one partition, so a board's window tells which events it must count."""
    rng, number = random.Random(0), 0
    while not done.wait(0.3):
        for partition, feed in enumerate(FEEDS):
            live.send(ordered_batch(feed, number), partition, per_record=10)
        suffix = f"-{number}"
        messy = [
            event | {field: event[field] + suffix for field in ("id", "ref") if field in event}
            for event in messy_feed(rng, size=30, seconds=_BATCH)
        ]
        live.send([event | {"time": event["time"] + number * _BATCH} for event in messy])
        number += 1


def check_every_board(live, feed, suffix, window):
    events, added = [event for event in live.events if event.get("feed") == feed], 0
    ranker = Ranker.live(window, feed=feed)
    boards = sorted({board.seq: board for board in live.published(Board, feed + suffix)}.items())
    for _, board in boards:
        end = parse_time(board.window.end) // 1000 - START + 1
        assert end >= added, "a board went back in time"
        ranker.add(events[added:end])
        expected, added = ranker.board(100), end
        assert agrees(board, expected)
        assert board.star == expected.star
    assert added == len(events)
    return len(boards)


def run(live, seed, kills, other_faults=()):
    rng, done, fired = random.Random(seed), Event(), []

    def start():
        """Most of them ask for standbys."""
        return live.worker("--window", f"{live.window},{SHORT}", env=LARGE_FEEDS if len(live.workers) % 4 else {})

    workers = [start() for _ in range(2 + bool(other_faults))]
    with ThreadPoolExecutor(1) as thread:
        loading = thread.submit(load, live, done)
        try:
            for kill in range(kills):
                victim = workers.pop(0)
                victim.wait_for("worker started")
                if kill % 3 == 0:
                    # Or the group might rebalance all the way through, and no kill meet a worker at work.
                    before = (
                        live.wait(live.store.status, "Redis").events,
                        sum(live.wait(live.store.seqs, "boards").values()),
                    )
                    live.wait(lambda before=before: is_past(live, *before), "progress")
                time.sleep(rng.random())
                victim.kill()
                assert victim.returncode == -signal.SIGKILL
                workers.append(start())
                if other_faults and kill % FAULT_EVERY == 0:
                    fired.append(fault := other_faults[len(fired) % len(other_faults)])
                    fault(workers[0])
        finally:
            done.set()
        loading.result()
    for feed in ("default", *FEEDS):
        live.settled(feed)
    for feed in FEEDS:
        end = live.store.board(feed).window.end
        live.wait(lambda f=feed, end=end: live.published(Board, f"{f}@{SHORT}")[-1].window.end == end, "its view")
    assert live.store.status().events == len(live.events)
    assert [worker.returncode for worker in workers] == [None] * len(workers)
    assert not [worker for worker in live.workers if "Traceback" in worker.stderr]
    assert set(fired) == set(other_faults)
    views = [(feed, *view) for feed in FEEDS for view in (("", live.window), (f"@{SHORT}", SHORT))]
    boards = sum(check_every_board(live, *view) for view in views)
    return boards, sum(len(live.changes(feed + suffix)) for feed, suffix, _ in views)


def is_past(live, events, boards):
    return live.store.status().events != events and sum(live.store.seqs().values()) > boards


def test_random_kills(connection):
    with Deployment(connection, "10m") as live:
        boards, _ = run(live, seed=1, kills=3)
    assert boards > len(FEEDS)


@pytest.mark.chaos
def test_a_hundred_kills_among_other_faults(namespace, tmp_path):
    def pause(worker):
        worker.process.send_signal(signal.SIGSTOP)
        name = f"-{worker.process.pid}-"
        live.wait(lambda: not any(name in other for other in live.store.status().workers), "its lease to run out")
        time.sleep(2)
        worker.process.send_signal(signal.SIGCONT)

    def restart_redis(_):
        redises[0].kill()
        redises[0].start()

    def fail_over(_):
        redises.reverse()
        for server, leader in zip(redises, (("NO", "ONE"), ("127.0.0.1", redises[0].port)), strict=True):
            with open_redis(Connection(redis=server.url)) as client:
                client.replicaof(*leader)
        address.target = redises[0].port
        live.redis.connection_pool.disconnect()

    def empty_redis(_):
        live.redis.flushall()

    def evict_blocks(_):
        live.wait(lambda: live.redis.delete(live.keys.of(FEEDS[0]).blocks), "blocks to evict")

    def restart_kafka(_):
        kafka.kill()
        kafka.start()

    def send_hostile_records(_):
        asyncio.run(send_packed(connection, "zstd", [[b" " * (1 << 20)] * 300, [b"x\n" * 5_000_000]]))

    def leave_a_transaction_open(_):
        async def abort_late():
            async with AIOKafkaProducer(bootstrap_servers=kafka.address, transactional_id=namespace) as producer:
                await producer.begin_transaction()
                await producer.send_and_wait(connection.events_topic, line(posts(["aborted"])[0]), partition=1)
                await asyncio.sleep(5)
                await producer.abort_transaction()

        asyncio.run(abort_late())

    of_redis = restart_redis, fail_over, empty_redis, evict_blocks
    of_kafka = restart_kafka, send_hostile_records, leave_a_transaction_open
    with ExitStack() as running:
        kafka = running.enter_context(managed_kafka(tmp_path / "kafka"))
        redises = [running.enter_context(RedisServer(tmp_path / name)) for name in ("first", "second")]
        address = running.enter_context(Forwarder(redises[0].port))
        connection = Connection(kafka=kafka.address, redis=f"redis://127.0.0.1:{address.port}", namespace=namespace)
        live = running.enter_context(Deployment(connection, "10m"))
        boards, alerts = run(live, seed=2, kills=100, other_faults=(pause, *of_redis, *of_kafka))
    print(f"{len(live.events):,} events, {boards:,} boards checked, {alerts} alerts")
    assert boards > 100
    assert alerts > 10
