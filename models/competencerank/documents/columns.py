"""The values at chosen paths of many JSON documents, as arrays."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

import numpy as np

from competencerank.containers import Array
from competencerank.documents.heap import Heap
from competencerank.documents.matching import first_beside, group_by_node
from competencerank.documents.scanning import DEEPEST, PADDING, WRAPPER, Hits, Tree, scan_documents
from competencerank.documents.spans import name_key
from competencerank.events.faults import FAULTS

KeyPath = tuple[str, ...]
# Hits, and words of the heap, for a byte of text. A block gets room by the last ones' needs, or else for the most.
_USUAL, _MOST, _MARGIN = (1 / 32, 1 / 8), (1 / 2, 1 / 2), np.array([1.25, 2])  # A mapping adds to the heap.


class KeyTree:
    """The paths to read. A key is also found under its `synonyms`, and inside objects that are named in `wrappers`."""

    def __init__(
        self, paths: Iterable[KeyPath], synonyms: Mapping[str, Sequence[str]], wrappers: Collection[str] = ()
    ) -> None:
        prefixes = dict.fromkeys(path[:length] for path in [(), *paths] for length in range(len(path) + 1))
        self.nodes = {path: node for node, path in enumerate(prefixes)}
        children = defaultdict[KeyPath, dict[str, int]](dict)
        for path, node in list(self.nodes.items())[1:]:
            children[path[:-1]] = (
                dict.fromkeys(synonyms.get(path[-1], ()), node) | children[path[:-1]] | {path[-1]: node}
            )
        members = [dict.fromkeys(wrappers, WRAPPER) | children[path] if path in children else {} for path in prefixes]
        self.shares: Array = np.array(_USUAL)
        self.arrays = Tree(
            first_key=np.cumsum([0, *map(len, members)]),
            key_lengths=np.array([sum({1 << len(key.encode()) % 64 for key in keys}) for keys in members], np.uint64),
            keys=np.array([name_key(key) for keys in members for key in keys], np.uint64),
            leads_to=np.array([node for keys in members for node in keys.values()], np.int64),
        )


class Documents:
    """One object a line, in under 1.5 GiB. A value is known by its hit: a number, or -1 for none.

    Threads can each read their own at once.
    """

    def __init__(self, blocks: Sequence[bytes], key_tree: KeyTree) -> None:
        """Each block has whole lines."""
        parts, whole = list[tuple[bytes, int]](), sum(map(len, blocks)) + 1
        for block in blocks:  # The scanner looks a little ahead, so it gets the last lines as a padded copy.
            cut = block.rfind(b"\n", 0, -PADDING) + 1
            parts += (block, cut), (block[cut:] + b"\n" * (PADDING + 1), len(block) - cut)
        stack = np.empty((DEEPEST, 3), np.int64)
        for shares in (key_tree.shares, _MOST):
            hits, totals = _room(*(int(share * whole) + 64 for share in shares)), (0, 1, 0, 0)
            for data, size in parts:
                totals = scan_documents(np.frombuffer(data, np.uint8), size, key_tree.arrays, hits, stack, totals)
            if totals[0] >= 0:
                break
        count, used, self.line_count, fractions = totals
        key_tree.shares = np.maximum(np.divide((count, used), whole) * _MARGIN, np.divide(key_tree.shares, _MARGIN))
        self._hits, self._nodes = hits, key_tree.nodes
        self.heap = Heap(hits.words, used)
        hits.span[-1] = hits.opener[-1] = 0  # What the hit -1 finds.
        firsts, self._by_node = np.zeros(len(self._nodes) + 3, np.int64), np.empty(count, np.int32)
        group_by_node(hits.node[:count], firsts, self._by_node)
        self._firsts: list[int] = firsts.tolist()
        self.has_fractions = fractions > 0
        """Whether any value that was read is a number with a point or an exponent."""
        bad = self._by_node[self._firsts[len(self._nodes)] :]
        self.faults = [(int(hits.holder[hit]), FAULTS[hits.opener[hit]][1]) for hit in bad]
        """The lines, from 0, that are no JSON object, and why."""

    def has(self, path: KeyPath) -> bool:
        return self._firsts[node := self._nodes[path]] < self._firsts[node + 1]

    def hits(self, path: KeyPath) -> Array:
        """Every value at the path, in the order of the text. Null, "", [] and {} are among them."""
        return self._by_node[self._firsts[node := self._nodes[path]] : self._firsts[node + 1]]

    def holders(self, hits: Array, levels: int) -> Array:
        """The objects so many keys further out. One level beyond the document gives its line."""
        for _ in range(levels):
            hits = self._hits.holder.take(hits)
        return hits

    def first(self, path: KeyPath, shared: int, records: Array, depth: int) -> Array:
        """For values that lie `depth` keys deep, the first at a path that has `shared` keys in common with theirs."""
        found, hits = np.empty(len(records), np.int64), self._hits
        first_beside(hits.holder, hits.opener, self.hits(path), len(path) - shared, records, depth - shared, found)
        return found

    def openers(self, hits: Array) -> Array:
        """The first byte of each, or 0 for null, "", [] and {}."""
        found: Array = self._hits.opener.take(hits)
        return found

    def column(self, hits: Array) -> Array:
        """Their spans in `heap`. A number is as it was written, and an object has none."""
        spans: Array = self._hits.span.take(hits)
        return spans


def _room(count: int, size: int) -> Hits:
    words = np.empty(size, np.uint64)
    node, holder = np.empty((2, count), np.int32)
    return Hits(node, holder, np.empty(count, np.uint8), np.empty(count, np.int64), words.view(np.uint8), words)
