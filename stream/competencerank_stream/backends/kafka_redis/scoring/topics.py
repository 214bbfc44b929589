"""The boards, alerts, signals and erasures topics: sending to them, and knowing what they hold."""

import threading
import time
from collections.abc import Iterable
from concurrent.futures import Future
from contextlib import ExitStack, closing, suppress
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

import msgspec
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaError

from competencerank.messages import Alert, Board, Signal
from competencerank.times import SECOND
from competencerank_stream.backends.kafka_redis.clients.erasure_log import Entry, ErasureLog
from competencerank_stream.backends.kafka_redis.clients.kafka_clients import (
    ANSWER_MS,
    close_producer,
    kafka_errors,
    kafka_failure,
    open_admin,
    open_consumer,
    open_producer,
)
from competencerank_stream.backends.kafka_redis.clients.subscriber import decode_message
from competencerank_stream.backends.protocol import Unpublished
from competencerank_stream.backends.results import Published
from competencerank_stream.backends.retention import ALERTS_KEPT
from competencerank_stream.config.connection import Connection, ServiceError
from competencerank_stream.monitoring.outages import RETRY_SECONDS, Outage

_SENDING = {"delivery_timeout_ms": ANSWER_MS, "request_timeout_ms": ANSWER_MS // 2, "max_block_ms": ANSWER_MS}
_SENDING |= {"batch_size": 2 << 20}
# A request costs as much as several boards, so these wait for each other: for a fortieth of an interval at most.
_LONGEST_LINGER_MS = 25
_FOLLOWING = {"fetch_max_wait_ms": 100, "fetch_min_bytes": 4 << 20, "max_partition_fetch_bytes": 8 << 20}
_LONGEST_PAUSE_SECONDS = 0.5  # Between two reads that nobody waits for. They too are costly.
_READING_SECONDS = 3  # Then see whether the topics are still the same ones.

Announced = TypeVar("Announced", Alert, Signal)


class _Heading(msgspec.Struct):
    seq: int
    view_of: str | None = None
    id: str = ""


_HEADING = msgspec.json.Decoder(_Heading)


class Newest(NamedTuple):
    """Of one view on one topic: the record with the highest `seq`, and whether two different ones had that.

    `overwritten_at` is the offset of the view's last record if that is an older one, which compaction would keep.
    """

    seq: int = 0
    record: Any = None
    is_disputed: bool = False
    overwritten_at: int | None = None

    def message(self) -> Published | None:
        return decode_message(self.record) if self.record else None

    def after(self, record: Any, seq: int) -> "Newest":
        if seq < self.seq:
            return self._replace(overwritten_at=record.offset)
        return Newest(seq, record, seq == self.seq and (self.is_disputed or record.value != self.record.value))


_NOTHING = Newest()


class Receipt(NamedTuple):
    producer: KafkaProducer
    answer: Any  # kafka-python's future.


class OutputTopics:
    """`follow` runs in a thread of its own. Any thread may call the rest.

    `ids` changes when a topic is replaced, and all that was concluded from the earlier one is then void.
    """

    def __init__(self, connection: Connection, interval: int) -> None:
        """`interval` is in milliseconds."""
        self.ids: dict[str, str] = {}
        self.erasure_log = ErasureLog("")
        self._connection, self._linger_ms = connection, min(interval // 40, _LONGEST_LINGER_MS)
        self._pause = min(interval / 2 / SECOND, _LONGEST_PAUSE_SECONDS)
        self._topics = {
            Board: connection.boards_topic,
            Alert: connection.alerts_topic,
            Signal: connection.signals_topic,
        }
        self._newest: dict[tuple[str, bytes], Newest] = {}
        self._recent: dict[tuple[str, bytes], dict[str, Any]] = {}
        self._views: dict[str, frozenset[str]] = {}
        self._lost_entries: list[Entry] = []
        self._requests: SimpleQueue[Future[dict[int, int]]] = SimpleQueue()
        self._waiting: list[Future[dict[int, int]]] = []
        self._producer: KafkaProducer | None = None

    def newest(self, kind: type[Published], view: str) -> Newest:
        return self._newest.get((self._topics[kind], view.encode()), _NOTHING)

    def recent(self, kind: type[Announced], view: str) -> list[Announced]:
        """The last alerts or signals that the topic got, each once, in the order in which it last got them."""
        messages = map(decode_message, self._recent.get((self._topics[kind], view.encode()), {}).values())
        return [message for message in messages if isinstance(message, kind)]

    def views_of(self, feed: str) -> set[str]:
        """Those besides its own that have a board."""
        return {view for view in self._views.get(feed, ()) if self.newest(Board, view).seq}

    def catch_up(self) -> Future[dict[int, int]]:
        """Done once all that was sent before this call is known here. Its result is where the events topic ends."""
        self._requests.put(request := Future[dict[int, int]]())
        return request

    def send(self, message: Published) -> Receipt:
        """Kafka stores one sender's records in this order."""
        return self._send(self._topics[type(message)], message.feed, message.to_json())

    def confirm(self, receipt: Receipt) -> int:
        """Wait until Kafka has stored it. Returns its offset."""
        try:
            if not receipt.answer.is_done:
                receipt.producer.flush(2 * ANSWER_MS / 1000)  # Or it would linger.
            return int(receipt.answer.get(timeout=2 * ANSWER_MS / 1000).offset)
        except KafkaError as error:
            raise self._failure(receipt.producer, error) from None

    def append(self, entries: Iterable[Entry]) -> None:
        """Like `withdraw`, it returns once Kafka has confirmed them."""
        topic = self._connection.erasures_topic
        for receipt in [self._send(topic, one.key, msgspec.json.encode(one), partition=0) for one in entries]:
            self.confirm(receipt)

    def withdraw(self, view: str) -> None:
        """Have Kafka drop all that the view has published."""
        for receipt in [self._send(topic, view, None) for topic in self._topics.values()]:
            self.confirm(receipt)

    def follow(self, stopping: threading.Event) -> None:
        outage = Outage("outputs")
        while not stopping.is_set():
            try:
                with kafka_errors(self._connection), ExitStack() as clients:
                    self._follow(clients, outage, stopping)
            except ServiceError as error:
                self._producer = None
                outage.report(error)
                stopping.wait(RETRY_SECONDS)

    def _send(self, topic: str, key: str, value: bytes | None, partition: int | None = None) -> Receipt:
        if not (producer := self._producer):
            raise Unpublished(f"cannot reach Kafka at {self._connection.kafka}: not connected")
        try:
            return Receipt(producer, producer.send(topic, value, key.encode(), partition=partition))
        except KafkaError as error:
            raise self._failure(producer, error) from None

    def _failure(self, producer: KafkaProducer, error: KafkaError) -> Unpublished:
        # An idempotent producer may never recover, so `follow` opens another.
        if producer is self._producer:
            self._producer = None
        return Unpublished(str(kafka_failure(self._connection, error)))

    def _follow(self, clients: ExitStack, outage: Outage, stopping: threading.Event) -> None:
        """Returns when it needs new clients."""
        admin = clients.enter_context(closing(open_admin(self._connection)))
        consumer = open_consumer(self._connection, **_FOLLOWING)
        clients.callback(consumer.close, timeout_ms=0)
        self._notice_replacements(admin)
        places = [place for topic in self.ids for place in self._partitions(consumer, topic)]
        consumer.assign(places)
        self._producer = producer = open_producer(self._connection, linger_ms=self._linger_ms, **_SENDING)
        clients.callback(close_producer, producer)
        self.append(self._lost_entries)
        self._lost_entries = []
        while self._producer and not stopping.is_set():
            with suppress(Empty):
                self._waiting.append(self._requests.get(block=not self._waiting, timeout=self._pause))
            while not self._requests.empty():
                self._waiting.append(self._requests.get())
            self._read(consumer)
            if self._waiting and self._notice_replacements(admin):
                self._producer = None
            elif self._waiting:
                self._answer(consumer, places, stopping)
            outage.clear()

    def _notice_replacements(self, admin: KafkaAdminClient) -> bool:
        erasures = self._connection.erasures_topic
        described = admin.describe_topics([*self._topics.values(), erasures])
        if missing := [topic["name"] for topic in described if topic["error_code"]]:
            raise ServiceError(f"Kafka at {self._connection.kafka} has no topic {missing[0]}")
        if (ids := {topic["name"]: str(topic["topic_id"]) for topic in described}) == self.ids:
            return False
        if ids[erasures] != self.erasure_log.topic_id:
            self._lost_entries += self.erasure_log.entries()
            self.erasure_log = ErasureLog(ids[erasures])
        self._newest, self._recent, self.ids = {}, {}, ids
        return True

    def _answer(self, consumer: KafkaConsumer, places: list[TopicPartition], stopping: threading.Event) -> None:
        events = self._partitions(consumer, self._connection.events_topic)
        ends = consumer.end_offsets(places + events, ANSWER_MS)
        deadline = time.monotonic() + _READING_SECONDS
        while any((consumer.position(place, ANSWER_MS) or 0) < ends[place] for place in places):
            if stopping.is_set() or time.monotonic() > deadline:
                return
            self._read(consumer)
        for request in self._waiting:
            request.set_result({place.partition: ends[place] for place in events})
        self._waiting = []

    def _read(self, consumer: KafkaConsumer) -> None:
        for place, records in consumer.poll(timeout_ms=50).items():
            note = self.erasure_log.add if place.topic == self._connection.erasures_topic else self._note
            for record in records:
                note(record)

    def _note(self, record: Any) -> None:
        key = record.topic, record.key
        if record.value is None:
            self._newest.pop(key, None)
            self._recent.pop(key, None)
            return
        try:
            heading = _HEADING.decode(record.value)
        except (msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return
        if heading.seq <= 0 or not record.key:
            return
        self._newest[key] = self._newest.get(key, _NOTHING).after(record, heading.seq)
        if heading.id:
            earlier = [item for item in self._recent.get(key, {}).items() if item[0] != heading.id]
            self._recent[key] = dict([*earlier, (heading.id, record)][-ALERTS_KEPT:])
        elif feed := heading.view_of:
            self._views[feed] = self._views.get(feed, frozenset()) | {record.key.decode(errors="replace")}

    def _partitions(self, consumer: KafkaConsumer, topic: str) -> list[TopicPartition]:
        if not (numbers := consumer.partitions_for_topic(topic)):
            raise ServiceError(f"Kafka at {self._connection.kafka} has no topic {topic}")
        return [TopicPartition(topic, number) for number in numbers]
