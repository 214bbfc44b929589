"""Numbers a feed's accounts and posts, and keeps what is known about them beyond the window's rows."""

from copy import copy, deepcopy
from typing import NamedTuple

import numpy as np

from competencerank.containers import Array
from competencerank.containers.dictionary import NOBODY, Dictionary
from competencerank.containers.texts import Texts
from competencerank.events.columns import Events
from competencerank.events.kinds import DELETE, ERASE, HIDE, QUOTE, REPOST, SHOW
from competencerank.times import FOREVER, NEVER
from competencerank.window.bounds import Bounds
from competencerank.window.lookups import HIDDEN, Lookups, erased_until, look_up, note, note_in_place, numbers_since

_FEW_BATCHES = 1024
_POSTS_AT_ONCE = 1 << 16  # Describing one takes 60 bytes for a moment.


class Pending(NamedTuple):
    """Keys about which something has become known that may change the fate of rows."""

    deleted: list[Array]
    written: list[Array]
    accounts: list[Array]  # Erased, hidden or shown.
    shown_again: list[Array]

    @classmethod
    def none(cls) -> "Pending":
        return cls([], [], [], [])


class _Posts(NamedTuple):
    """Some rows of three columns."""

    size: int
    which: Array | slice
    ids: Array
    times: Array
    authors: Array


class Registry:
    def __init__(self, bounds: Bounds) -> None:
        self.accounts, self.posts, self.lookups = Dictionary(), Dictionary(), Lookups.empty()
        self.pending = Pending.none()
        self._bounds = bounds
        self._texts = Dictionary()  # Names, and the excerpts of posts.
        self._unindexed: list[_Posts] = []

    @property
    def size(self) -> int:
        return self.accounts.size + sum(table.size for table in self.lookups)

    def add(self, events: Events) -> Array:
        """Returns each actor's number, where its event can matter. It may keep the columns of ids and times."""
        kind, time, texts, bounds = events.kind, events.time, events.texts, self._bounds
        is_known, is_recent = time < bounds.limit, time >= bounds.horizon
        can_matter = is_known & is_recent & (kind < DELETE)
        is_written = can_matter & (kind <= QUOTE)
        is_needed = is_written | can_matter & (time >= bounds.start)
        actors = self.accounts.number(
            texts,
            events.actor if np.count_nonzero(is_needed) == len(events) else np.where(is_needed, events.actor, NOBODY),
        )
        if written := int(np.count_nonzero(is_written)):
            # Where no row has expired yet, the columns are shared with the rows.
            posts = _Posts(written, is_written, events.id, time, actors)
            if bounds.start > NEVER or bounds.limit < FOREVER or written < _FEW_BATCHES:
                found = is_written.nonzero()[0]
                posts = _Posts(written, slice(None), events.id[found], time[found], actors[found])
            self._unindexed.append(posts)
            self.pending.written.append(posts.ids)
            if len(self._unindexed) > _FEW_BATCHES and written < _FEW_BATCHES:  # A trickle makes many small arrays.
                self.index_posts()
        if np.count_nonzero(has_text := events.text != NOBODY):
            is_repost = can_matter & (kind == REPOST) & (events.ref != 0)
            for table, keys, is_told in ("excerpts", events.id, is_written), ("reposted", events.ref, is_repost):
                if len(found := np.flatnonzero(is_told & has_text)):
                    self._note(table, keys[found], time[found], self._texts.number(texts, events.text[found]))
        if np.count_nonzero(has_name := events.name != NOBODY):
            found = np.flatnonzero(has_name & (events.actor != NOBODY) & is_recent)
            names = self._texts.number(texts, events.name[found])
            self._note("names", texts.key[events.actor[found]], time[found], names)
        if np.count_nonzero(is_removal := kind >= DELETE):
            self._add_removals(events.take(is_removal & (is_known | (kind > DELETE))))
        return actors

    def _add_removals(self, events: Events) -> None:
        kind, time, keys = events.kind, events.time, events.texts.key
        if len(found := np.flatnonzero(kind == DELETE)):
            self._note("excerpts", events.ref[found], time[found] + 1)
            found = found[time[found] >= self._bounds.start]
            self.pending.deleted.append(events.ref[found])
            self._note("deletes", events.ref[found], time[found])
        if len(found := np.flatnonzero(kind == ERASE)):
            self.pending.accounts.append(accounts := keys[events.actor[found]])
            self._note("erasures", accounts, np.where(events.forever[found], FOREVER, time[found]))
        if len(found := np.flatnonzero((kind == HIDE) | (kind == SHOW))):
            accounts, hides = keys[events.actor[found]], (kind[found] == HIDE).astype(np.int32)
            was_hidden = look_up(self.lookups.visibility, accounts)[1] == HIDDEN
            for changed, listed in (
                (was_hidden != hides, self.pending.accounts),
                (was_hidden > hides, self.pending.shown_again),
            ):
                listed += [accounts[changed]] * bool(changed.any())
            visibility = note(self.lookups.visibility, accounts, time[found], hides, np.arange(2, dtype=np.uint64))
            self.lookups = self.lookups._replace(visibility=visibility)

    def _note(self, table: str, keys: Array, times: Array, numbers: Array | None = None) -> None:
        numbers = np.full(len(keys), NOBODY, np.int32) if numbers is None else numbers
        noted = note(getattr(self.lookups, table), keys, times, numbers, self._texts.texts.key)
        self.lookups = self.lookups._replace(**{table: noted})

    def number_posts(self, texts: Texts, indices: Array, keys: Array) -> Array:
        """The numbers of the posts with some keys, whose ids are at those indices unless they are unknown."""
        if len(unknown := ((indices == NOBODY) & (keys != 0)).nonzero()[0]):
            indices = indices.copy()
            indices[unknown] = texts.size + np.arange(len(unknown))
            texts = texts.followed_by(Texts.blank(len(unknown), texts.heap[:0])._replace(key=keys[unknown]))
        return self.posts.number(texts, indices)

    def index_posts(self) -> None:
        """Put off until a parent is looked for, which in a feed that names its targets is never."""
        if self._unindexed:
            posts = self.lookups.posts.with_room(sum(part.size for part in self._unindexed))
            account_keys = self.accounts.texts.key
            for _, which, ids, times, authors in self._unindexed:
                note_in_place(posts, ids[which], times[which], authors[which], account_keys)
            self.lookups, self._unindexed = self.lookups._replace(posts=posts), []

    def with_present_names(self) -> "Registry":
        """A view for reading, whose names stay as they are while events are added to this one."""
        view = copy(self)
        view.lookups = self.lookups._replace(names=deepcopy(self.lookups.names))
        return view

    def names_of(self, accounts: Texts) -> Texts:
        """Empty where an account has none."""
        if not self.lookups.names.size:
            return Texts.blank(accounts.size, accounts.heap[:0])
        times, numbers = look_up(self.lookups.names, accounts.key)
        return self._texts.texts.select_or_blank(numbers, times > erased_until(self.lookups, accounts.key))

    def describe_posts(self, ids: Array, authors: Array) -> tuple[Array, Texts]:
        """The times and excerpts of posts, by key. NEVER and empty unless that account is known to be the author.

        A post that has no text of its own, and was not deleted, has the one that its reposts show.
        """
        self.index_posts()
        times, excerpts = np.empty(len(ids), np.int64), np.empty(len(ids), np.int32)
        for some in (slice(at, at + _POSTS_AT_ONCE) for at in range(0, len(ids), _POSTS_AT_ONCE)):
            times[some], excerpts[some] = self._times_and_excerpts(ids[some], authors[some])
        return times, self._texts.texts.select_or_blank(excerpts, excerpts >= 0)

    def _times_and_excerpts(self, ids: Array, authors: Array) -> tuple[Array, Array]:
        times, writers = look_up(self.lookups.posts, ids)
        erased = erased_until(self.lookups, self.accounts.texts.key[authors])
        is_known = (writers == authors) & (times > erased)
        noted, excerpts = look_up(self.lookups.excerpts, ids)
        excerpts[~is_known] = NOBODY
        if self.lookups.reposted.size:
            unseen = np.flatnonzero((noted == NEVER) & (erased == NEVER) & (is_known | (times == NEVER)))
            excerpts[unseen] = look_up(self.lookups.reposted, ids[unseen])[1]
        return np.where(is_known, times, NEVER), excerpts

    def sweep(self, accounts_in_rows: Array) -> None:
        """Forget what has expired, and all that only it used. Takes a mask by number."""
        self.index_posts()
        accounts, start, horizon = accounts_in_rows, self._bounds.start, self._bounds.horizon
        accounts[numbers_since(self.lookups.posts, horizon)] = True
        self.lookups = self.lookups.since(start, horizon, self.accounts.texts.key[accounts])
        texts = np.zeros(self._texts.size + 1, bool)  # The last place takes NOBODY.
        for table in self.lookups.names, self.lookups.excerpts, self.lookups.reposted:
            texts[numbers_since(table, NEVER)] = True
        self.accounts.keep_only(accounts)
        self._texts.keep_only(texts[:-1])
