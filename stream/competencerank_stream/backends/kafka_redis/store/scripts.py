"""Runs the scripts in lua/. Each is atomic, and checks all that it must before its first write."""

import secrets
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from importlib.resources import files
from typing import Any

import redis

from competencerank.errors import CompetenceRankError
from competencerank_stream.backends.kafka_redis.clients.redis_clients import open_redis, redis_errors
from competencerank_stream.backends.kafka_redis.clients.redis_queue import Answer, CommandQueue
from competencerank_stream.backends.kafka_redis.store.keys import Keys
from competencerank_stream.backends.kafka_redis.store.state import NamespaceState
from competencerank_stream.config.connection import Connection

_FOLDER = files(__package__) / "lua"
# A full Redis takes no more events. All else goes on, since some of it makes room.
_NEEDS_ROOM = ("admit", "commit")


class Outdated(CompetenceRankError):
    """Redis has moved on, or back, since the caller last looked. Nothing was changed."""


def new_token() -> str:
    return secrets.token_hex(8)


class Database:
    """One namespace in Redis. Threads may share it."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.keys = Keys(connection.namespace)
        self.client: Any = open_redis(connection)
        self._scripts: dict[str, Any] = {}
        self._state = NamespaceState({})
        self._deferred, self._reading_state = CommandQueue(self.client.connection_pool), threading.Lock()

    def state(self) -> NamespaceState:
        with redis_errors(self.connection):
            epoch, version = self.client.hmget(self.keys.state, "epoch", "version")
            with self._reading_state:  # Both roles ask after each batch, and many feeds make it long.
                if (epoch, float(version or 0)) != (self._state.epoch, self._state.version):
                    self._state = NamespaceState(self.client.hgetall(self.keys.state))
                return self._state

    def run(self, name: str, keys: Sequence[str], arguments: Sequence[Any]) -> Any:
        """The state is always the first key."""
        with self._errors():
            return self._script(name)([self.keys.state, *keys], arguments)

    def defer(self, name: str, keys: Sequence[str], arguments: Sequence[Any]) -> Callable[[], Any]:
        """Returns what waits for the answer. The script runs by then at the latest, and shares its round trip."""
        answer = self._deferred.put(
            "EVALSHA", self._script(name).sha, 1 + len(keys), self.keys.state, *keys, *arguments
        )
        return partial(self._answer, answer, partial(self.run, name, keys, arguments))

    def close(self) -> None:
        self.client.close()

    def _answer(self, answer: Answer, run: Callable[[], Any]) -> Any:
        if not answer:
            self._deferred.wait(answer)
        if isinstance(answer[0], redis.exceptions.NoScriptError):
            answer[0] = run()
        if isinstance(answer[0], BaseException):
            with self._errors():
                raise answer[0]
        return answer[0]

    def _script(self, name: str) -> Any:
        if name not in self._scripts:
            flags = "" if name in _NEEDS_ROOM else " flags=allow-oom"
            parts = ((_FOLDER / f"{part}.lua").read_text() for part in ("shared", name))
            self._scripts[name] = self.client.register_script("\n".join([f"#!lua{flags}", *parts]))
        return self._scripts[name]

    @contextmanager
    def _errors(self) -> Iterator[None]:
        with redis_errors(self.connection):
            try:
                yield
            except redis.ReadOnlyError:
                # After a failover these lead to the former primary, and redis-py would keep them.
                self.client.connection_pool.disconnect(inuse_connections=False)
                raise
            except redis.ResponseError as error:
                if str(error).startswith("OUTDATED"):
                    raise Outdated(str(error)) from None
                raise
