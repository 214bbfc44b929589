"""A whole scored network at one moment."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import msgspec
import numpy as np

from competencerank.containers import Array
from competencerank.containers.texts import Texts
from competencerank.messages import Board, Leader, Window
from competencerank.ranking.blocs import Blocs
from competencerank.ranking.boards import board_of
from competencerank.ranking.leaders import first_positions, leaders_at
from competencerank.ranking.scores import Standings
from competencerank.settings import DEFAULT_ORDER, Order, Settings
from competencerank.window.responses import RECORD, Responses

COUNTERS = ("activity", "responders", "out_links", "likes", "reposts")


class _Heading(msgspec.Struct):
    solver_bound: float
    settings: Settings
    feed: str
    seq: int
    window: Window
    unknown_targets: int = 0
    partial: bool = False
    note: str | None = None


@dataclass(frozen=True, eq=False, kw_only=True)
class Snapshot:
    """Arrays have one place per ranked account, in no particular order. Nothing in it changes later.

    The accounts that responded to account i are `sources[indptr[i]:indptr[i + 1]]`.
    """

    feed: str
    seq: int  # Of the ranker's latest board.
    window: Window
    accounts: Texts
    names: Texts  # Empty where an account has none.
    standings: Standings[Responses]
    indptr: Array
    sources: Array
    carriers: Array  # The one responder that hands on over half of an account's LeaderRank, or -1.
    post_times: Array  # These two go with `standings.post_ids`, and are NEVER and empty where unknown.
    post_texts: Texts
    unknown_targets: int = 0
    partial: bool = False
    note: str | None = None

    def __getstate__(self) -> dict[str, Any]:
        """Posts share their heaps with the ranker, where other and even erased texts lie too."""
        standings = replace(self.standings, post_ids=self.standings.post_ids.copy())
        return vars(self) | {"standings": standings, "post_texts": self.post_texts.copy()}

    @cached_property
    def blocs(self) -> Blocs:
        return Blocs.of(self.indptr, self.sources, self.standings.out_links)

    def position(self, account: str) -> int | None:
        return self.accounts.index_of(account)

    def responders_of(self, position: int) -> Array:
        return self.sources[self.indptr[position] : self.indptr[position + 1]]

    def board(self, top: int = 20, by: Order = DEFAULT_ORDER) -> Board:
        """As if it were the feed's first: it has no `previous_rank`, and no standing star eases the test."""
        return board_of(self, self.seq, top, by)

    def leaders(self, top: int = 20, by: Order = DEFAULT_ORDER) -> list[Leader]:
        return leaders_at(self, *first_positions(self, top, by))

    def matrix(self) -> Any:
        """The links as a SciPy sparse array: `[j, i]` is 1 if j responded to i."""
        from scipy.sparse import csc_array

        size = len(self.standings)
        return csc_array((np.ones(len(self.sources), np.int8), self.sources, self.indptr), (size, size), copy=True)

    def plot(self, by: Order = DEFAULT_ORDER) -> Any:
        """The leaders and some of their responders, coloured by camp, as a Matplotlib figure."""
        from competencerank.ranking.camps import find_camps
        from competencerank.ranking.network_plot import plot_network

        return plot_network(self, find_camps(self), by)

    def accounts_of(self, positions: Array) -> Texts:
        return self.accounts.select(positions)

    def names_of(self, positions: Array) -> Texts:
        return self.names.select(positions)

    def carriers_of(self, positions: Array) -> Array:
        carriers: Array = self.carriers[positions]
        return carriers

    def to_columns(self, part: int = 0, parts: int = 1) -> dict[str, Array]:
        """Flat arrays for storing, without the text of posts. Those of all parts, end to end, make the whole."""

        def share(size: int) -> slice:
            return slice(size * part // parts, size * (part + 1) // parts)

        standings, facts = self.standings, (self.feed, self.seq, self.window, self.unknown_targets, self.partial)
        heading = msgspec.json.encode(_Heading(float(standings.solver_bound), standings.settings, *facts, self.note))
        whole = {name: getattr(standings, name) for name in ("x", *COUNTERS)}
        whole |= {name: getattr(self, name) for name in ("sources", "carriers", "post_times")}
        whole |= {"heading": np.frombuffer(heading, np.uint8), "response_count": standings.responses.length}
        columns = {name: column[share(len(column))] for name, column in whole.items()}
        records = standings.responses.select(share(len(standings))).copy().records
        columns |= {f"response_{name}": records[name] for name in RECORD.names or ()}
        for name, texts in ("accounts", self.accounts), ("names", self.names), ("post_ids", standings.post_ids):
            some = texts.select(share(texts.size)).copy()
            columns |= {name: some.heap, f"{name}_length": some.length}
        return columns

    @classmethod
    def from_columns(cls, columns: Mapping[str, Array]) -> "Snapshot":
        def texts(name: str) -> Texts:
            return Texts.unpack(columns[name], columns[f"{name}_length"])

        heading = msgspec.structs.asdict(msgspec.json.decode(columns["heading"].tobytes(), type=_Heading))
        count, records = columns["response_count"], np.empty(len(columns["response_post"]), RECORD)
        for name in RECORD.names or ():
            records[name] = columns[f"response_{name}"]
        standings = Standings(
            **{name: columns[name] for name in ("x", *COUNTERS)},
            solver_bound=heading.pop("solver_bound"),
            settings=heading.pop("settings"),
            givers=None,
            responses=Responses(np.cumsum(count, dtype=np.int64) - count, count, records, most_posts=count),
            post_ids=texts("post_ids"),
        )
        return cls(
            **heading,
            accounts=texts("accounts"),
            names=texts("names"),
            standings=standings,
            indptr=np.append(0, np.cumsum(standings.responders)),
            sources=columns["sources"],
            carriers=columns["carriers"],
            post_times=columns["post_times"],
            post_texts=Texts.blank(len(columns["post_times"]), np.empty(0, np.uint8)),
        )
