"""Workers in processes of their own, around real Kafka and Redis."""

import json
from contextlib import ExitStack, closing
from itertools import cycle, pairwise
from pathlib import Path

import msgspec
from kafka import TopicPartition

from competencerank.messages import Alert, Board
from competencerank_stream.backends.kafka_redis.clients.kafka_clients import open_consumer, open_producer
from competencerank_stream.backends.kafka_redis.clients.redis_clients import open_redis
from competencerank_stream.backends.kafka_redis.clients.topics import EVENT_PARTITIONS, prepare_topics
from competencerank_stream.backends.kafka_redis.store.keys import Keys
from competencerank_stream.backends.kafka_redis.store.reader import Store
from competencerank_stream.config.connection import ServiceError
from tests.stream.worker.feeds import agrees, essence, expected_board
from tests.support.commands import Command
from tests.support.services import read_keys, read_records
from tests.support.waiting import wait_until

QUICK = ("--interval", "0.1", "--lease", "2")
LARGE_FEEDS = {"PYTHONPATH": str(Path(__file__).parent / "large")}


class Deployment(ExitStack):
    """Remembers the events that it sent, and so knows which boards are due."""

    def __init__(self, connection, window="1d"):
        super().__init__()
        self.connection, self.window = connection, window
        self.events, self.workers, self._expected = [], [], {}
        prepare_topics(connection)
        self.store = self.enter_context(Store(connection))
        self.redis = self.enter_context(open_redis(connection))
        self.keys = Keys(connection.namespace)
        self._producer = self.enter_context(open_producer(connection, linger_ms=5))

    def worker(self, *arguments, fault=None, pace=QUICK, env=None, cwd=None):
        """`fault` is STEP:COUNT:SIGNAL."""
        hook = {"PYTHONPATH": str(Path(__file__).parent / "fault"), "FAULT": fault} if fault else {}
        options = ("--window", self.window, "--metrics", "off", *pace, *arguments)
        worker = Command("worker", *options, connection=self.connection, env=hook | (env or {}), cwd=cwd)
        self.workers.append(self.enter_context(worker))
        return worker

    def send(self, events, partition=None, per_record=1):
        self.events += events
        lines = [json.dumps(event).encode() for event in events]
        self.send_raw([b"\n".join(lines[at : at + per_record]) for at in range(0, len(lines), per_record)], partition)

    def send_raw(self, values, partition=None):
        partitions = cycle(range(EVENT_PARTITIONS) if partition is None else [partition])
        topic = self.connection.events_topic
        sent = [self._producer.send(topic, value, key=b"", partition=next(partitions)) for value in values]
        return [record.get(120) for record in sent]

    def ends(self):
        places = [TopicPartition(self.connection.events_topic, number) for number in range(EVENT_PARTITIONS)]
        with closing(open_consumer(self.connection)) as consumer:
            return {place.partition: end for place, end in consumer.end_offsets(places).items() if end}

    def published(self, kind, feed="default"):
        """In the topic's order, with any repeats."""
        topic = self.connection.boards_topic if kind is Board else self.connection.alerts_topic
        records = [record for record in read_records(self.connection, topic) if record.key == feed.encode()]
        return [msgspec.json.decode(record.value, type=kind) for record in records if record.value]

    def wait(self, condition, what):
        """Rides out a Redis that is away."""

        def attempt():
            try:
                return condition()
            except ServiceError:
                return None

        return wait_until(attempt, lambda: f"{what() if callable(what) else what}\n{self.workers[-4:]}", pause=0.05)

    def ingested(self):
        ends = self.ends()
        self.wait(lambda: self.store.status().offsets == ends, lambda: f"offsets {ends}: {self.store.status()}")

    def stored(self, feed="default", incomplete=False, **settings):
        """Wait until Redis has the board of all events so far, and return it."""
        if (case := (id(self.events), len(self.events), self.window, feed, str(settings))) not in self._expected:
            self._expected[case] = expected_board(self.events, self.window, feed, **settings)
        expected = self._expected[case]
        expected.incomplete = incomplete

        def due():
            board = self.store.board(feed)
            return agrees(board, expected) and board

        return self.wait(due, lambda: f"{essence(expected)['counts']}, not {str(self.store.board(feed))[:600]}")

    def settled(self, feed="default", **expectations):
        """Wait until that board is also the last one on Kafka."""
        self.ingested()

        def is_last():
            board = self.stored(feed, **expectations)
            return self.published(Board, feed)[-1:] == [board] and board

        return self.wait(is_last, "the board to be published")

    def changes(self, feed="default"):
        """The alerts without repeats, having checked that only erasures change one, and that the boards agree."""
        alerts, boards = {}, {}
        for alert in self.published(Alert, feed):
            assert alerts.setdefault(alert.id, alert) == alert or alert.topology.hub == "[erased]"
        for board in self.published(Board, feed):
            assert boards.setdefault(board.seq, board) == board
        hubs = [(0, None), *((seq, boards[seq].star_hub) for seq in sorted(boards))]
        assert [seq for (_, before), (seq, hub) in pairwise(hubs) if hub != before] == [a.seq for a in alerts.values()]
        return [alert.change for alert in alerts.values()]

    def seqs(self, feed="default"):
        return [board.seq for board in self.published(Board, feed)]

    def keys_holding(self, text):
        return {key for key, values in read_keys(self.connection).items() if any(text.encode() in v for v in values)}
