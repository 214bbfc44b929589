"""Changes worth a look, besides stars: a bloc near the top, a newcomer there, and watched accounts."""

from collections.abc import Collection, Iterable, Iterator, Set
from typing import NamedTuple

import msgspec

from competencerank.events.decoding import parse_time
from competencerank.messages import (
    CAUTION,
    DEFINITION,
    Bloc,
    Board,
    Leader,
    Signal,
    SignalChange,
    SignalKind,
    evidence,
    label,
)
from competencerank.ranking.boards import ScoredNetwork
from competencerank.ranking.leaders import first_positions, leaders_at
from competencerank.settings import Order

PODIUM, ENTERS, LEAVES, KNOWN = 3, 20, 25, 100
_FEWEST_RESPONSES = 25  # Of an account that rises. On a quiet day, a handful would put anyone in the first 3.
_CHECKPOINTS_PER_WINDOW = 8
_ABSENCE = 1 / 4  # Of a window: so long must a bloc be gone, since one link can make or unmake it.


class DatedGroup(msgspec.Struct, frozen=True):
    """Some accounts, and the end of the latest window in which they stood so."""

    accounts: list[str]
    end: int


class SignalState(msgspec.Struct, frozen=True, kw_only=True):
    """All that signals owe to earlier boards. Whoever keeps a feed's `seq` keeps this with it."""

    scored_by: str = ""
    blocs: list[DatedGroup] = []
    watched: list[str] = []
    risen: list[DatedGroup] = []
    checkpoints: list[DatedGroup] = []  # The first 100, now and then, oldest first.

    def accounts(self) -> set[str]:
        return {
            *self.watched,
            *(one for group in (*self.blocs, *self.risen, *self.checkpoints) for one in group.accounts),
        }

    def after(self, signals: Iterable[Signal]) -> "SignalState":
        """What stands once these were announced. It takes the place of a later state that was lost."""
        blocs, watched, risen = self.blocs, self.watched, self.risen
        for signal in signals:
            named = set(signal.accounts)
            raised = [DatedGroup(signal.accounts, parse_time(signal.window.end or "0"))] * (signal.change == "raised")
            if signal.kind == "bloc":
                blocs = [group for group in blocs if named.isdisjoint(group.accounts)] + raised
            elif signal.kind == "watch":
                watched = [account for account in watched if account not in named] + signal.accounts * len(raised)
            else:
                risen = risen + raised
        return msgspec.structs.replace(self, blocs=blocs, watched=watched, risen=risen)

    def without(self, erased: Set[str]) -> "SignalState":
        def kept(groups: list[DatedGroup]) -> list[DatedGroup]:
            return [DatedGroup([one for one in group.accounts if one not in erased], group.end) for group in groups]

        return SignalState(
            scored_by=self.scored_by,
            blocs=kept(self.blocs),
            watched=[account for account in self.watched if account not in erased],
            risen=kept(self.risen),
            checkpoints=kept(self.checkpoints),
        )


class Span(NamedTuple):
    """A window's edges. One that is not full, at either end of a feed's life, says nothing about who is new."""

    start: int
    end: int
    is_full: bool


_Found = tuple[SignalKind, SignalChange, list[str], str]


def step_signals(
    last: SignalState, network: ScoredNetwork, span: Span, board: Board, watch: Collection[str]
) -> tuple[SignalState, list[Signal]]:
    """The next state, and the signals of the network's board. Accounts that score 0 lead nothing."""
    seq, by, rows = board.seq, board.order, board.leaders
    if len(rows) < min(LEAVES, board.accounts):
        rows = leaders_at(network, *first_positions(network, LEAVES, by))
    leaders, blocs = [row for row in rows[:LEAVES] if getattr(row, by)], []
    if network.blocs.members:
        blocs = network.blocs.listed(first_positions(network, LEAVES, by)[0][: len(leaders)], network.accounts_of)
    scored_by = f"{by} {DEFINITION}"
    if last.scored_by != scored_by:
        last = msgspec.structs.replace(last, risen=[], checkpoints=[])
    standing_blocs, about_blocs = _blocs(last.blocs, blocs, leaders, span)
    podium = [row for row in leaders[:PODIUM] if row.responders + row.likes + row.reposts >= _FEWEST_RESPONSES]
    risen, about_rises = _rises(last, podium, span)
    watched = [
        row.account
        for place, row in enumerate(leaders)
        if row.account in watch and (place < ENTERS or row.account in last.watched)
    ]
    checkpoints = _checkpoints(last.checkpoints, network, by, span)
    found = [*about_blocs, *about_rises, *_watching(last.watched, watched, watch, leaders)]
    signals = [
        Signal(
            id=f"{network.feed}:{seq}:{number}",
            feed=network.feed,
            seq=seq,
            kind=kind,
            change=change,
            accounts=accounts,
            leaders=next((bloc.leaders for bloc in blocs if kind == "bloc" and bloc.accounts == accounts), []),
            window=network.window,
            message=f"In feed {network.feed}, {message}",
        )
        for number, (kind, change, accounts, message) in enumerate(found, 1)
    ]
    state = SignalState(
        scored_by=scored_by, blocs=standing_blocs, watched=watched, risen=risen, checkpoints=checkpoints
    )
    return state, signals


def _blocs(
    standing: list[DatedGroup], blocs: list[Bloc], leaders: list[Leader], span: Span
) -> tuple[list[DatedGroup], list[_Found]]:
    """A bloc that shares an account with a standing one is that one, however it has grown, split or merged."""
    first, known = {row.account for row in leaders[:ENTERS]}, {one for group in standing for one in group.accounts}
    kept, found = [], list[_Found]()
    for bloc in blocs:
        is_known = not known.isdisjoint(bloc.accounts)
        if bloc.leaders and (is_known or first.intersection(bloc.leaders)):
            kept.append(DatedGroup(bloc.accounts, span.end))
            found += [] if is_known else [("bloc", "raised", bloc.accounts, f"{evidence(bloc, leaders)} {CAUTION}")]
    present = {one for group in kept for one in group.accounts}
    for group in (group for group in standing if present.isdisjoint(group.accounts)):
        if leaders and span.end - group.end < _ABSENCE * (span.end - span.start):
            kept.append(group)
        else:
            found.append(("bloc", "cleared", group.accounts, f"a bloc no longer feeds any of the first {LEAVES}."))
    return kept, found


def _rises(last: SignalState, podium: list[Leader], span: Span) -> tuple[list[DatedGroup], list[_Found]]:
    earlier = _a_window_earlier(last.checkpoints, span)
    risen, found = [group for group in last.risen if not earlier or group.end > earlier.end], list[_Found]()
    if earlier and earlier.accounts and span.is_full:
        known = {*earlier.accounts, *(one for group in risen for one in group.accounts)}
        for row in (row for row in podium if row.account not in known):
            risen.append(DatedGroup([row.account], span.end))
            who = label(row.account, row.name)
            message = f"{who} has risen to rank {row.rank}, from outside the first {KNOWN} a window earlier."
            found.append(("rise", "raised", [row.account], f"{message} Read the posts that brought it there."))
    return risen, found


def _a_window_earlier(checkpoints: list[DatedGroup], span: Span) -> DatedGroup | None:
    """The latest whose window shares next to nothing with this one, unless there has been a gap since."""
    length = span.end - span.start
    latest = span.start + length // 60  # A live window's start moves in such steps.
    return next((point for point in reversed(checkpoints) if span.start - length < point.end <= latest), None)


def _checkpoints(checkpoints: list[DatedGroup], network: ScoredNetwork, by: Order, span: Span) -> list[DatedGroup]:
    earlier, pause = _a_window_earlier(checkpoints, span), (span.end - span.start) // _CHECKPOINTS_PER_WINDOW
    kept = [point for point in checkpoints if point.end >= (earlier.end if earlier else span.start)]
    if span.is_full and (not kept or span.end - kept[-1].end >= pause):
        kept.append(DatedGroup(network.accounts_of(first_positions(network, KNOWN, by)[0]).to_list(), span.end))
    return kept


def _watching(before: list[str], now: list[str], watch: Collection[str], leaders: list[Leader]) -> Iterator[_Found]:
    for row in leaders:
        if row.account in now and row.account not in before:
            who = label(row.account, row.name)
            yield "watch", "raised", [row.account], f"{who} has entered the first {ENTERS}, at rank {row.rank}."
    for account in before:
        if account in watch and account not in now:
            yield "watch", "cleared", [account], f"{account} has left the first {LEAVES}."
