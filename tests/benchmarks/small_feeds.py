"""Boards a second from one worker with both roles, while 1,000 small feeds all change faster than it must score."""

import time

import polars as pl

from tests.benchmarks.archives import START, community
from tests.benchmarks.deployments import deployment, fast_producer, fill, lines_of, services
from tests.benchmarks.harness import Row

FEEDS, EVENTS, GOAL = 1000, 200, 1000
ROUND_SECONDS = 0.8  # In which every feed gets an event, and may get a board.


def run(options):
    feeds, rounds = max(options.scaled(FEEDS), 10), options.repeats(50) or 3
    with services() as addresses, deployment(*addresses, "24h") as live:
        rate = boards_a_second(live, feeds, rounds)
    work = f"a board, of {feeds:,} feeds of {EVENTS} events that all change"
    yield Row(work, 1 / rate, "goal", 1 / GOAL, 1, note=f"{rate:,.0f} boards/s")


def boards_a_second(live, feeds, rounds):
    one = community(EVENTS + rounds, days=1).with_columns(time=START + pl.int_range(pl.len()))
    events = one.join(pl.select(feed=pl.format("f{}", pl.int_range(feeds))), how="cross", maintain_order="left")
    live.worker("--interval", str(ROUND_SECONDS), pace=())
    fill(live.connection, events[: EVENTS * feeds], per_record=1000)
    live.ingested()
    for feed in live.store.feeds():
        live.wait(lambda feed=feed: live.store.snapshot_seq(feed), "the first boards and snapshots")
    lines, producer = lines_of(events[EVENTS * feeds :]), fast_producer(live.connection)
    before, began = boards_made(live), time.perf_counter()
    for number, line in enumerate(lines):
        if number % 50 == 0:
            time.sleep(max(began + number / feeds * ROUND_SECONDS - time.perf_counter(), 0))
            producer.poll(0)
        producer.produce(live.connection.events_topic, line, partition=number % 6)
    assert producer.flush(120) == 0
    made = live.wait(lambda: boards_made(live) - before, "a board")  # A tiny run has none yet.
    rate = made / (time.perf_counter() - began)
    live.events += events.filter(feed="f0").to_dicts()
    live.settled("f0")
    return rate


def boards_made(live):
    """By their `seq`, since Kafka compacts the boards' topic meanwhile."""
    return sum(feed.board.seq for feed in live.store.status().feeds)
