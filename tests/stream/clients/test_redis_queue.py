"""Each command gets its own reply or an error, and runs once at most."""

import pytest
import redis

from competencerank_stream.backends.kafka_redis.clients.redis_clients import open_redis
from competencerank_stream.backends.kafka_redis.clients.redis_queue import CommandQueue


@pytest.fixture
def client(connection):
    with open_redis(connection) as client:
        yield client


def test_replies_match_their_commands_whichever_is_waited_for_first(client, connection):
    queue, key = CommandQueue(client.connection_pool), f"{connection.namespace}:count"
    answers = [queue.put("HLEN" if number == 9 else "INCR", key) for number in range(21)]
    for number in (3, 20, 0):
        queue.wait(answers[number])
    assert isinstance(answers.pop(9)[0], redis.ResponseError)
    assert answers == [[count] for count in range(1, 21)]


def test_a_lost_link_fails_only_the_commands_that_were_on_it(client, connection):
    queue, key = CommandQueue(client.connection_pool), f"{connection.namespace}:count"
    before, _, lost = queue.put("INCR", key), queue.put("QUIT"), queue.put("INCR", key)
    queue.wait(lost)
    queue.wait(after := queue.put("INCR", key))
    assert (before, type(lost[0]), after) == ([1], redis.ConnectionError, [2])
