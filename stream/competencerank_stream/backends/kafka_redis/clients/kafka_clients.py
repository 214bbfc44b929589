"""Kafka clients for a connection, and their failures as one clear line."""

import asyncio
import logging
import os
import re
import ssl
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from aiokafka import errors as probe_errors
from aiokafka.conn import create_conn
from aiokafka.protocol.metadata import MetadataRequest
from kafka import KafkaAdminClient, KafkaConsumer, KafkaProducer, TopicPartition
from kafka.errors import KafkaConnectionError, KafkaError, KafkaTimeoutError

from competencerank_stream.config.connection import Connection, ServiceError, Unreachable

# Holds a board of 1,000 rows whose every text is 512 bytes that JSON must escape.
MAX_RECORD_BYTES = 10 << 20
ANSWER_MS = 15_000
_ANSWER_SECONDS = 8
_CLIENT_DEFAULTS = {"client_id": "competencerank", "bootstrap_timeout_ms": 15_000, "reconnect_backoff_max_ms": 1000}

_NOT_AUTHORIZED = re.compile(r"(Topic|Group|Cluster)AuthorizationFailed")

Client = TypeVar("Client")
Offsets = dict[TopicPartition, int]

# Without a handler Python would print its warnings between a command's own lines.
logging.getLogger("aiokafka").addHandler(logging.NullHandler())


def client_arguments(connection: Connection) -> dict[str, Any]:
    """The address and credentials, under the names that both kafka-python and aiokafka use."""
    tls = connection.kafka_tls_context()
    protocol = "SSL" if tls else "PLAINTEXT"
    arguments = {"bootstrap_servers": connection.brokers, "security_protocol": protocol, "ssl_context": tls}
    if not connection.kafka_user:
        return arguments
    return arguments | {
        "security_protocol": f"SASL_{protocol}",
        "sasl_mechanism": connection.kafka_mechanism.upper(),
        "sasl_plain_username": connection.kafka_user,
        "sasl_plain_password": connection.kafka_password,
    }


def faust_arguments(connection: Connection) -> dict[str, Any]:
    """The address and credentials for `faust.App`."""
    from faust.auth import Credentials, SASLCredentials, SSLCredentials

    tls = connection.kafka_tls_context()
    credentials: Credentials | None = SSLCredentials(tls) if tls else None
    if connection.kafka_user:
        credentials = SASLCredentials(
            username=connection.kafka_user,
            password=connection.kafka_password,
            mechanism=connection.kafka_mechanism.upper(),
            ssl_context=tls,
        )
    return {"broker": [f"kafka://{broker}" for broker in connection.brokers], "broker_credentials": credentials}


def open_admin(connection: Connection) -> KafkaAdminClient:
    return _open(KafkaAdminClient, connection, {})


def open_producer(connection: Connection, **options: Any) -> KafkaProducer:
    defaults = {"enable_idempotence": True, "max_request_size": MAX_RECORD_BYTES, "allow_auto_create_topics": False}
    return _open(KafkaProducer, connection, defaults | {"metrics_enabled": False} | options)


def close_producer(producer: KafkaProducer) -> None:
    """Without waiting for records that are pending."""
    try:
        producer.close(timeout=0)
    except KafkaTimeoutError:
        # With any pending kafka-python gives up on closing, and leaves its thread and sockets.
        producer._sender.force_close()


def open_consumer(connection: Connection, **options: Any) -> KafkaConsumer:
    """A consumer without a group that sees only committed records."""
    defaults = {
        "isolation_level": "read_committed",
        "auto_offset_reset": "earliest",
        "enable_auto_commit": False,
        "allow_auto_create_topics": False,
        "metrics_enabled": False,
    }
    return _open(_Consumer, connection, defaults | options)


class _Consumer(KafkaConsumer):  # type: ignore[misc]  # kafka-python is untyped.
    def beginning_offsets(self, partitions: Iterable[TopicPartition], timeout_ms: int | None = None) -> Offsets:
        return _all_offsets(super().beginning_offsets, list(partitions), timeout_ms)

    def end_offsets(self, partitions: Iterable[TopicPartition], timeout_ms: int | None = None) -> Offsets:
        return _all_offsets(super().end_offsets, list(partitions), timeout_ms)


def _all_offsets(ask: Callable[..., Offsets], partitions: list[TopicPartition], timeout_ms: int | None) -> Offsets:
    """kafka-python raises KeyError for a partition whose leader it does not know yet, but waits for one asked alone."""
    try:
        return ask(partitions, timeout_ms)
    except KeyError:
        return {partition: ask([partition], timeout_ms)[partition] for partition in partitions}


@contextmanager
def kafka_errors(connection: Connection) -> Iterator[None]:
    """Turn kafka-python's errors into `ServiceError`."""
    try:
        yield
    except KafkaError as error:
        raise kafka_failure(connection, error) from None


def kafka_failure(connection: Connection, error: KafkaError) -> ServiceError:
    # By its text, since kafka-python often wraps this error, along with the whole request.
    if _NOT_AUTHORIZED.search(str(error)):
        return _forbidden(connection)
    kind = Unreachable if isinstance(error, KafkaTimeoutError | KafkaConnectionError) else ServiceError
    return kind(f"Kafka at {connection.kafka}: {' '.join(str(error).split())}")


def reach_a_broker(connection: Connection, check_rights: bool = True) -> None:
    """Fail at once, and with the cause: kafka-python would retry until its time is up and then name none."""
    # In a thread of its own, since the caller's may already run an event loop.
    with ThreadPoolExecutor(1) as thread:
        thread.submit(asyncio.run, _try_brokers(connection, check_rights)).result()


def _forbidden(connection: Connection) -> ServiceError:
    return ServiceError(
        f"Kafka at {connection.kafka} does not authorize this; "
        f"check the user's ACLs for the topics and groups that start with {connection.namespace + '.'!r}"
    )


def _open(kind: Callable[..., Client], connection: Connection, options: dict[str, Any]) -> Client:
    reach_a_broker(connection)
    with kafka_errors(connection):
        return kind(**client_arguments(connection) | _CLIENT_DEFAULTS | options)


async def _try_brokers(connection: Connection, check_rights: bool) -> None:
    """All at once, so that silent ones cost one wait together, and none if another answers."""
    tries = [asyncio.create_task(_try_broker(connection, broker, check_rights)) for broker in connection.brokers]
    try:
        for finished in asyncio.as_completed(tries):
            if not (cause := await finished):
                return
    finally:
        for unfinished in tries:
            unfinished.cancel()
        await asyncio.gather(*tries, return_exceptions=True)
    raise Unreachable(f"cannot reach Kafka at {connection.kafka}: {cause}")


async def _try_broker(connection: Connection, broker: str, check_rights: bool) -> str | None:
    """Log in and ask one question. Return why that failed, or raise if waiting would not help."""
    host, _, port = broker.rpartition(":")
    credentials = client_arguments(connection)
    del credentials["bootstrap_servers"]
    topics = [connection.events_topic, connection.boards_topic]
    try:
        link = await create_conn(host.strip("[]"), int(port), request_timeout_ms=_ANSWER_SECONDS * 1000, **credentials)
        try:
            answer = await link.send(MetadataRequest(topics, allow_auto_topic_creation=False))
        finally:
            await asyncio.wait([link.close()], timeout=1)
    except ssl.SSLCertVerificationError as error:
        raise ServiceError(f"Kafka at {broker} is not trusted ({error.verify_message}); see --kafka-ca") from None
    except (probe_errors.SaslAuthenticationFailed, probe_errors.UnsupportedSaslMechanismError):
        login = f"{connection.kafka_user!r} with {connection.kafka_mechanism}"
        raise ServiceError(f"Kafka at {broker} refused the login of {login}; check password and mechanism") from None
    except probe_errors.IllegalSaslStateError:
        raise ServiceError(f"Kafka at {broker} takes no login; leave out --kafka-user") from None
    except TimeoutError:
        return f"no answer in {_ANSWER_SECONDS} s"
    except (probe_errors.KafkaError, ConnectionResetError, ssl.SSLError):
        return "it hung up; check --kafka-tls, --kafka-cert and --kafka-user against what it expects"
    except OSError as error:
        return os.strerror(error.errno) if error.errno and error.errno > 0 else str(error)
    # To kafka-python a topic that we may not see is one that does not exist yet.
    if check_rights and all(code == probe_errors.TopicAuthorizationFailedError.errno for code, *_ in answer.topics):
        raise _forbidden(connection)
    return None
