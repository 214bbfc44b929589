"""One view's boards, alerts and signals: recorded in Redis, then published on Kafka."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from competencerank.messages import Alert, Board, Signal
from competencerank.ranking import SignalState, Snapshot
from competencerank_stream.backends.kafka_redis.scoring.announcer import Announcer
from competencerank_stream.backends.kafka_redis.scoring.topics import OutputTopics
from competencerank_stream.backends.kafka_redis.store.reader import Store
from competencerank_stream.backends.kafka_redis.store.snapshots import pack_snapshot
from competencerank_stream.backends.kafka_redis.store.status import BoardSummary
from competencerank_stream.backends.kafka_redis.store.views import StoredView
from competencerank_stream.backends.protocol import Outcome
from competencerank_stream.backends.results import Published
from competencerank_stream.config.views import View
from competencerank_stream.monitoring import metrics
from competencerank_stream.monitoring.steps import reached

_log = logging.getLogger(__name__)
_LARGE = 50_000  # accounts, whose snapshot takes so long to pack that the next board would be late
_packer = ThreadPoolExecutor(1, "snapshots")


class PublishedLog:
    """Made once `topics` has caught up. `progress` gives the last block that a board counts, and the late events."""

    def __init__(
        self,
        view: View,
        stored: StoredView,
        store: Store,
        topics: OutputTopics,
        progress: Callable[[], tuple[int, int]],
    ) -> None:
        self._view, self._stored, self._store, self._topics, self._progress = view, stored, store, topics, progress
        board, alerts = store.board(view.name), store.alerts(view.name, most=1)
        signals = store.signals(view.name)
        self.announcer = Announcer(view.name, topics, board, alerts[0] if alerts else None, signals)
        # Kafka is ahead of a Redis that was lost or went back in time.
        known_until = stored.summary.seq if stored.summary and stored.signal_state is not None else 0
        later = [signal for signal in signals if signal.seq > known_until]
        self._signal_state = (stored.signal_state or SignalState()).after(later)
        self._is_damaged = not board
        self._recording: tuple[Callable[[], None], Outcome, float] | None = None
        self._packing: tuple[int, Future[list[bytes]]] | None = None
        if board and stored.summary:
            metrics.refreshed(board, None, late=progress()[1], age=max(time.time() - stored.summary.time, 0))

    def check(self, is_board_due: bool) -> bool:
        """Have a new board mend what Redis has lost. False if that is alerts or signals, which takes a new holder."""
        self._is_damaged |= not (is_board_due or self._stored.is_whole())
        has_alerts = not self._topics.recent(Alert, self._view.name) or self._stored.has_any(Alert)
        return has_alerts and (not self._topics.recent(Signal, self._view.name) or self._stored.has_any(Signal))

    def rows(self) -> int:
        return self._view.top

    def last(self) -> Board | None:
        return self.announcer.standing()

    def signal_state(self) -> SignalState:
        return self._signal_state

    def is_current(self, mark: str) -> bool:
        return mark == self._stored.mark and not self._is_damaged and not self.announcer.is_overtaken

    def record(self, outcome: Outcome, mark: str, seconds: float) -> None:
        summary = BoardSummary.of(outcome.board, time.time(), seconds, self._progress()[0])
        self._recording = self._stored.record(outcome, summary, mark), outcome, seconds

    def publish(self) -> None:
        if not self._recording:
            self.announcer.flush()
            return
        (written, outcome, seconds), self._recording = self._recording, None
        written()
        reached("recorded")
        self._is_damaged, self._signal_state = False, outcome.signal_state
        self.announcer.add(outcome)
        metrics.refreshed(outcome.board, seconds, late=self._progress()[1])
        if alert := outcome.alert:
            _log.info("star alert", extra={"feed": alert.feed, "change": alert.change, "seq": alert.seq})
        self.announcer.flush()
        # Just after a board, since the next one would wait for it.
        if self._packing and self._packing[1].done():
            (seq, packed), self._packing = self._packing, None
            self._stored.store_snapshot(seq, packed.result())

    def has_snapshot(self) -> bool:
        return self._stored.summary is not None and self._stored.snapshot_seq == self._stored.summary.seq

    def store_snapshot(self, snapshot: Snapshot, may_wait: bool) -> None:
        if self._packing and may_wait:
            return
        seq, self._packing = snapshot.seq, None
        if may_wait and len(snapshot.standings) >= _LARGE:
            self._packing = seq, _packer.submit(pack_snapshot, snapshot)
            return
        packed = pack_snapshot(snapshot)
        del snapshot  # It is several times as large, and sending takes a while.
        self._stored.store_snapshot(seq, packed)

    def messages(self) -> Sequence[Published]:
        store, name = self._store, self._view.name
        return [*store.history(name), *store.alerts(name), *store.signals(name)]

    def revise(self, changed: Sequence[Published]) -> None:
        self._stored.revise(changed)
        self.announcer.amend(changed)
