"""Commands that go to Redis a few at a time, so that it runs them while their sender does other work."""

import threading
from collections import deque
from typing import Any

import hiredis
import redis

_AT_ONCE = 8  # Each write to the socket costs as much as several commands.

Answer = list[Any]
"""Empty until it holds the reply, or the error that came in its place."""


class CommandQueue:
    """They run in the order in which they were put, and none is ever sent twice. Threads may share it."""

    def __init__(self, pool: redis.ConnectionPool) -> None:
        self._pool, self._lock = pool, threading.Lock()
        self._link: Any = None  # Taken from the pool while answers are due.
        self._unsent, self._unanswered = deque[tuple[bytes, Answer]](), deque[Answer]()

    def put(self, *words: Any) -> Answer:
        answer: Answer = []
        self._unsent.append((hiredis.pack_command(words), answer))
        if len(self._unsent) >= _AT_ONCE and self._lock.acquire(blocking=False):
            try:
                self._exchange(sends=True, until=None)
            finally:
                self._lock.release()
        return answer

    def wait(self, answer: Answer) -> None:
        with self._lock:
            if not answer:
                self._exchange(sends=not any(one is answer for one in self._unanswered), until=answer)

    def _exchange(self, sends: bool, until: Answer | None) -> None:
        try:
            if sends and self._unsent:
                commands, answers = zip(*[self._unsent.popleft() for _ in range(len(self._unsent))], strict=True)
                self._unanswered.extend(answers)
                is_idle, self._link = not self._link, self._link or self._pool.get_connection()
                self._link.send_packed_command([b"".join(commands)], check_health=is_idle)
            while until == []:
                self._unanswered[0].append(self._reply())
                self._unanswered.popleft()
        except BaseException as error:
            # Or a reply that is still on its way would be taken for that of a later command.
            if self._link:
                self._link.disconnect()
            while self._unanswered:
                self._unanswered.popleft().append(error)
            if not isinstance(error, redis.RedisError):
                raise
        finally:
            if self._link and not self._unanswered:
                link, self._link = self._link, None
                self._pool.release(link)

    def _reply(self) -> Any:
        try:
            return self._link.read_response()
        except redis.ResponseError as error:
            return error
