"""What an operator does with a running deployment."""

import re

import msgspec
import psutil

from competencerank.events.planes import unpack_events
from competencerank_stream.backends.kafka_redis.catching_up import wait_for_boards
from competencerank_stream.backends.kafka_redis.clients.publisher import EventPublisher
from competencerank_stream.backends.kafka_redis.clients.subscriber import latest_boards
from tests.support.services import read_keys
from tests.support.waiting import DEADLINE


def publish(connection, events):
    with EventPublisher(connection) as publisher:
        publisher.publish_in_order(msgspec.json.Encoder().encode_lines(events), 0)


def settled_boards(connection):
    """By feed, once all that was sent is on them."""
    wait_for_boards(connection, DEADLINE, lambda _: None)
    return latest_boards(connection)


def monitoring_url(worker):
    worker.wait_for("serving /metrics")
    return re.search(r"serving /metrics.*(http://[\d.:]+)", worker.stderr)[1]


def listening_hosts(command):
    return [one.laddr.ip for one in psutil.Process(command.process.pid).net_connections() if one.status == "LISTEN"]


def redis_contents(connection):
    """Every key and value of the namespace, with compressed values opened and the blocks' hashes in one piece."""
    stored = read_keys(connection)
    blocks = [unpack_events([block]) for key in stored if key.endswith(":blocks") for block in stored[key][1::2]]
    hashes = [column.tobytes() for events in blocks for column in (events.id, events.ref)]
    return b"\n".join([*(part for key, values in stored.items() for part in (key.encode(), *values)), *hashes])
