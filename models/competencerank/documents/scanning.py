"""Finds the values at chosen paths in JSON lines, in one pass. A path leads through lists to each of their items."""

from typing import NamedTuple

import numpy as np

from competencerank.compiled import below, inline, kernel, matches, trailing_zeros
from competencerank.containers import Array
from competencerank.containers.keys import u64
from competencerank.documents.spans import SLACK, member_key, put_bytes, span_of
from competencerank.events.faults import NOT_JSON
from competencerank.events.scanning.syntax import (
    BACKSLASH,
    CLOSE_LIST,
    CLOSE_OBJECT,
    COLON,
    COMMA,
    LINE_FEED,
    MINUS,
    NULL,
    OPEN_LIST,
    OPEN_OBJECT,
    QUOTE_MARK,
    SPACE,
    byte,
    first_bytes,
    is_digit,
    skip_integer,
    skip_plain,
    skip_space,
    skip_string,
    skip_value,
    unescape,
    word_of,
)

UNREAD, WRAPPER = -1, -2  # Where a key leads, if not to a node: nowhere, or to more keys of the same object.
FULL = 127  # No fault of a line: the hits need more room.
DEEPEST = 64
PADDING = 64
_NOT_A_NUMBER, _INFINITY = word_of(b"NaN"), word_of(b"Infinity")  # No JSON, but Python writes them.


class Tree(NamedTuple):
    """The paths. Node 0 is the document."""

    first_key: Array  # Of each node, and one more.
    key_lengths: Array  # A bit for each length among a node's keys, modulo 64, which spares most keys the hashing.
    keys: Array
    leads_to: Array


class Hits(NamedTuple):
    """The values found, in the order of the text. A bad line is a hit of the node after the tree's last."""

    node: Array
    holder: Array  # The hit of the object around it. For a document, its line.
    opener: Array  # Its first byte, or 0 for null, "", [] and {}. For a bad line, the fault.
    span: Array  # Of its text, or 0.
    heap: Array
    words: Array  # The same memory.


@inline
def skip_long_plain(data: Array, at: int) -> int:
    """As `skip_plain`, which is faster on a word or two."""
    while True:
        stops = matches(data, at, QUOTE_MARK) | matches(data, at, BACKSLASH) | below(data, at, SPACE)
        if stops:
            return at + int(np.int64(trailing_zeros(stops)))
        at += 64


@kernel
def _skip_brackets(data: Array, at: int) -> int:
    """Pass an object or list of any depth. Only its strings and its end are checked."""
    depth = 0
    while True:
        mark = byte(data, at)
        at += 1
        if mark == QUOTE_MARK:
            at = skip_long_plain(data, at)
            at = at + 1 if byte(data, at) == QUOTE_MARK else skip_string(data, at)
            if at < 0:
                return at
        elif mark in (OPEN_OBJECT, OPEN_LIST):
            depth += 1
        elif mark in (CLOSE_OBJECT, CLOSE_LIST):
            depth -= 1
            if depth == 0:
                return at
        elif mark == LINE_FEED:
            return -NOT_JSON


@inline
def _copy_text(data: Array, start: int, length: int, is_plain: bool, hits: Hits, used: int) -> int:
    """Write a value after the words of the heap that are used. Returns its length, which half a surrogate makes 0."""
    if used + (length >> 3) + SLACK > len(hits.words):
        return -FULL
    put_bytes(hits.heap, 8 * used, data, start, length)
    return length if is_plain else max(unescape(hits.heap, 8 * used, 8 * used + length) - 8 * used, 0)


@inline
def _string(data: Array, at: int) -> tuple[int, bool]:
    """From the end of its plain start: the position after a string, and whether its bytes stand for themselves."""
    return (at + 1, True) if byte(data, at) == QUOTE_MARK else (skip_string(data, at), False)


@inline
def _word(data: Array, start: int) -> tuple[int, int, bool]:
    """The position after a number, true, false or null, its length, and whether it has a point or an exponent."""
    whole = skip_integer(data, start)
    if whole >= 0 and byte(data, whole) in (COMMA, CLOSE_OBJECT):
        return whole, whole - start, False
    if first_bytes(data, start, 4) == NULL:
        return start + 4, 0, False
    if first_bytes(data, start, 3) == _NOT_A_NUMBER:
        return start + 3, 0, False
    if first_bytes(data, start + (byte(data, start) == MINUS), 8) == _INFINITY:
        return start + (byte(data, start) == MINUS) + 8, 0, False
    at = skip_value(data, start)
    return at, at - start, at != whole and (is_digit(data, start) or byte(data, start) == MINUS)


@inline
def _member(data: Array, at: int, tree: Tree, node: int, hits: Hits, used: int) -> tuple[int, int]:
    """The position of a member's value, and where its key leads."""
    start = at + 1
    at, is_plain = _string(data, skip_plain(data, start)) if byte(data, at) == QUOTE_MARK else (-NOT_JSON, False)
    length = at - 1 - start if is_plain or at < 0 else _copy_text(data, start, at - 1 - start, False, hits, used)
    if at < 0 or length < 0:
        return at if at < 0 else length, UNREAD
    leads_to = UNREAD
    if tree.key_lengths[u64(node)] >> u64(length & 63) & u64(1):
        key = member_key(data, start, length) if is_plain else member_key(hits.heap, 8 * used, length)
        for place in range(tree.first_key[u64(node)], tree.first_key[u64(node + 1)]):
            if tree.keys[u64(place)] == key:
                leads_to = tree.leads_to[u64(place)]
                break
    at = skip_space(data, at)
    return (skip_space(data, at + 1) if byte(data, at) == COLON else -NOT_JSON), leads_to


@inline
def _scan_document(
    data: Array, at: int, tree: Tree, hits: Hits, count: int, used: int, line: int, stack: Array
) -> tuple[int, int, int, int]:
    """The position after the document or a fault negated, the new `count` and `used`, and the fractions found."""
    node, holder, depth, fractions = 0, line, 0, 0
    around = around_hit = closer = 0  # Of the innermost open bracket. The stack has those further out.
    while True:
        opener, start, length, is_open, is_plain = byte(data, at), at, 0, False, True
        if opener == QUOTE_MARK:
            start += 1
            at, is_plain = _string(data, skip_long_plain(data, start))
            length = at - 1 - start
        elif opener not in (OPEN_OBJECT, OPEN_LIST):
            at, length, is_fraction = _word(data, at)
            fractions += is_fraction and node >= 0
        elif node == UNREAD or depth == DEEPEST or (node == WRAPPER and opener == OPEN_LIST):
            at = _skip_brackets(data, at)
        else:
            at = skip_space(data, at + 1)
            is_open = byte(data, at) != opener + (CLOSE_LIST - OPEN_LIST)
            if is_open:
                stack[u64(depth), 0], stack[u64(depth), 1], stack[u64(depth), 2] = around, around_hit, closer
                around, closer = around if node == WRAPPER else node, opener + (CLOSE_LIST - OPEN_LIST)
                around_hit, depth = count if node >= 0 and opener == OPEN_OBJECT else holder, depth + 1
            else:
                at += 1
        if node >= 0 and at >= 0 and not (is_open and opener == OPEN_LIST):
            size = _copy_text(data, start, length, is_plain, hits, used)
            if size < 0 or count + 2 >= len(hits.node):
                return -FULL, count, used, 0
            hits.node[u64(count)], hits.holder[u64(count)] = node, holder
            hits.opener[u64(count)] = opener if size or is_open else 0
            hits.span[u64(count)] = span_of(used, size) if size else 0
            count, used = count + 1, used + ((size + 7) >> 3)
        while not is_open:
            if at < 0 or depth == 0:
                return at, count, used, fractions
            at = skip_space(data, at)
            if byte(data, at) == COMMA:
                at, is_open = skip_space(data, at + 1), True
            else:
                at, depth = at + 1 if byte(data, at) == closer else -NOT_JSON, depth - 1
                around, around_hit, closer = stack[u64(depth), 0], stack[u64(depth), 1], stack[u64(depth), 2]
        node, holder = around, around_hit
        if closer == CLOSE_OBJECT:
            at, node = _member(data, at, tree, node, hits, used)
            if at < 0:
                return at, count, used, 0


@kernel
def scan_documents(
    data: Array, size: int, tree: Tree, hits: Hits, stack: Array, totals: tuple[int, int, int, int]
) -> tuple[int, int, int, int]:
    """Scan the lines that start in the first `size` bytes. `PADDING` bytes must follow the last one's line feed.

    Adds to the totals of hits, words of the heap, lines, and numbers with a point or an exponent. The first becomes -1
    if the hits need more room.
    """
    (count, used, line, fractions), end = totals, 0
    while end < size and count >= 0:
        start = at = skip_space(data, end)
        found, filled, more = count, used, 0
        if byte(data, start) == OPEN_OBJECT:
            at, found, filled, more = _scan_document(data, start, tree, hits, count, used, line, stack)
            at = skip_space(data, at) if at >= 0 else at
        if at == -FULL or count + 2 >= len(hits.node):
            return -1, 0, 0, 0
        if at >= 0 and byte(data, at) == LINE_FEED:
            count, used, fractions = found, filled, fractions + more
        else:
            hits.node[count], hits.holder[count] = len(tree.key_lengths), line
            hits.opener[count], count, at = -at if at < 0 else NOT_JSON, count + 1, start
            while byte(data, at) != LINE_FEED:
                at += 1
        end, line = at + 1, line + 1
    return count, used, line, fractions
