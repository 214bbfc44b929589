"""What a lease's holder stores for one view: boards, alerts, signals, leaders and a snapshot."""

from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from operator import attrgetter

import msgspec

from competencerank.messages import Alert, Board, Signal
from competencerank.ranking import SignalState
from competencerank_stream.backends.kafka_redis.clients.redis_clients import redis_errors
from competencerank_stream.backends.kafka_redis.store.lease import Command, Lease, Packed
from competencerank_stream.backends.kafka_redis.store.messages import open_messages, place_of
from competencerank_stream.backends.kafka_redis.store.packing import seal
from competencerank_stream.backends.kafka_redis.store.scripts import new_token
from competencerank_stream.backends.kafka_redis.store.status import BoardSummary
from competencerank_stream.backends.protocol import Outcome
from competencerank_stream.backends.results import Published
from competencerank_stream.backends.retention import ALERTS_KEPT, displaced

WHOLE_BOARDS, ROWS_OF_OLDER_BOARDS = 16, 20


class StoredView:
    """Every write goes through the lease, and so behind its fence."""

    def __init__(self, lease: Lease, name: str) -> None:
        self.keys = lease.database.keys.of(name)
        self._lease, self._name, self._client = lease, name, lease.database.client
        self._seqs: list[int] | None = None
        self._cut: dict[int, list[Command]] = {}  # By `seq`: what will cut a board that is still whole.
        with redis_errors(lease.database.connection):
            fields = "board", "scored", "snapshot", "signal_state"
            summary, mark, snapshot_seq, state = self._client.hmget(self.keys.scorer, fields)
        self.summary = BoardSummary.parse(summary) if summary else None
        self.mark: str = (mark or b"").decode()
        self.signal_state = msgspec.json.decode(state, type=SignalState) if state else None
        self.snapshot_seq = int(snapshot_seq or 0)

    def is_whole(self) -> bool:
        """False if Redis has lost something that a new board would bring back."""
        keys = self.keys
        with redis_errors(self._lease.database.connection):
            asked = self._client.pipeline(False).exists(keys.boards).exists(keys.leaders).hexists(keys.scorer, "board")
            has_boards, has_leaders, has_summary, has_snapshot = asked.exists(keys.snapshot).execute()
        is_empty = self.summary and not self.summary.accounts
        return bool(
            has_boards and has_summary and (has_leaders or is_empty) and (has_snapshot or not self.snapshot_seq)
        )

    def has_any(self, kind: type[Alert | Signal]) -> bool:
        with redis_errors(self._lease.database.connection):
            return bool(self._client.exists(self._key_of(kind)))

    def record(self, outcome: Outcome, summary: BoardSummary, mark: str) -> Callable[[], None]:
        """Returns what waits until Redis has it. If that fails, this object is of no more use."""
        board, alert, signals, state = outcome
        keys, kept = self.keys, self._kept_seqs()
        commands: list[Command] = [
            *self._put([board, *filter(None, [alert]), *signals]),
            ("HSET", keys.scorer, "board", Packed(msgspec.json.encode(summary)), "scored", mark),
            ("HDEL", self._lease.keys.scorer, "failure"),
            ("DEL", keys.leaders),
        ]
        for seq in displaced(kept, board.seq):
            kept.remove(seq)
            commands.append(("ZREMRANGEBYSCORE", keys.boards, seq, seq))
        if state != self.signal_state:
            commands.append(("HSET", keys.scorer, "signal_state", Packed(msgspec.json.encode(state))))
        if board.leaders:
            scores = map(attrgetter(board.order, "account"), board.leaders)
            commands.append(("ZADD", keys.leaders, *chain.from_iterable(scores)))
        if len(kept) >= WHOLE_BOARDS:
            seq = kept[-WHOLE_BOARDS]
            commands += self._cut.pop(seq) if seq in self._cut else self._cutting(self._boards(seq, seq))
        written = self._lease.write_soon(*commands, views=[self._name])
        self._cut[board.seq] = self._cutting([board])
        self.summary, self.mark, self.signal_state = summary, mark, state
        kept.append(board.seq)
        return written

    def revise(self, messages: Iterable[Published]) -> None:
        """Store them in the place of any with their `seq` or `id`. A new `revision` tells readers."""
        self._cut.clear()
        self._write(*self._put(messages), ("HSET", self.keys.scorer, "revision", int(new_token()[:12], 16)))

    def store_snapshot(self, seq: int, pieces: Sequence[bytes]) -> None:
        """Readers see the old one until the new one is whole."""
        keys = self.keys
        for number, piece in enumerate(pieces):
            commands: list[Command] = [("UNLINK", keys.staging)] if number == 0 else []
            commands.append(("RPUSH", keys.staging, Packed(piece)))
            if number == len(pieces) - 1:
                commands += [("RENAME", keys.staging, keys.snapshot), ("HSET", keys.scorer, "snapshot", seq)]
            self._write(*commands)
        self.snapshot_seq = seq

    def _cutting(self, boards: Iterable[Board]) -> list[Command]:
        longer = (board for board in boards if len(board.leaders) > ROWS_OF_OLDER_BOARDS)
        return self._put(msgspec.structs.replace(one, leaders=one.leaders[:ROWS_OF_OLDER_BOARDS]) for one in longer)

    def _put(self, messages: Iterable[Published]) -> list[Command]:
        commands: list[Command] = []
        for message in messages:
            key, place = self._key_of(type(message)), place_of(message)
            commands += [("ZREMRANGEBYSCORE", key, place, place), ("ZADD", key, place, Packed(seal(message.to_json())))]
            if not isinstance(message, Board):
                commands.append(("ZREMRANGEBYRANK", key, 0, -ALERTS_KEPT - 1))
        return commands

    def _key_of(self, kind: type[Published]) -> str:
        return {Board: self.keys.boards, Alert: self.keys.alerts, Signal: self.keys.signals}[kind]

    def _kept_seqs(self) -> list[int]:
        if self._seqs is None:
            self._seqs = [board.seq for board in self._boards(0, "+inf")]
        return self._seqs

    def _boards(self, first: int, last: int | str) -> list[Board]:
        with redis_errors(self._lease.database.connection):
            return open_messages(self._client.zrangebyscore(self.keys.boards, first, last), Board)

    def _write(self, *commands: Command) -> None:
        self._lease.write(*commands, views=[self._name])
