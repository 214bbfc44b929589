"""JSON's tokens. Each step returns the position after its token, or a fault's number negated."""

from typing import Any

import numpy as np

from competencerank.compiled import inline, kernel, load_word, trailing_zeros
from competencerank.containers import Array
from competencerank.containers.keys import u64
from competencerank.events.faults import MAX_DEPTH, NOT_JSON, NOT_UTF8, TOO_DEEP

QUOTE_MARK, BACKSLASH, COMMA, COLON, MINUS, PLUS, POINT, ZERO = b'"\\,:-+.0'
OPEN_OBJECT, CLOSE_OBJECT, OPEN_LIST, CLOSE_LIST, LINE_FEED, SPACE, TAB, RETURN = b"{}[]\n \t\r"
_LETTER_E, _LETTER_U = b"eu"
LOWER_CASE = 0x20

_EACH_BYTE = 0x0101010101010101
_ONES, _TOPS, _SPACES, _QUOTES, _BACKSLASHES = (u64(byte * _EACH_BYTE) for byte in b'\x01\x80 "\\')
_ESCAPED = np.zeros(256, np.uint8)
_ESCAPED[list(b'"\\/bfnrt')] = list(b'"\\/\b\f\n\r\t')
_HEX = np.full(256, -1 << 16, np.int32)
_HEX[list(b"0123456789abcdefABCDEF")] = [*range(16), *range(10, 16)]


def word_of(text: bytes) -> Any:
    return u64(int.from_bytes(text[:8], "little"))


NULL, _TRUE, _FALSE = map(word_of, (b"null", b"true", b"false"))


@inline
def byte(data: Array, at: int) -> Any:
    return np.int64(data[u64(at)])


@inline
def first_bytes(data: Array, at: int, count: int) -> Any:
    """One to eight bytes as a word."""
    return load_word(data, at) & (~u64(0) >> u64(64 - 8 * count))


@inline
def is_digit(data: Array, at: int) -> Any:
    return u64(byte(data, at) - ZERO) <= u64(9)


@inline
def skip_space(data: Array, at: int) -> int:
    while byte(data, at) <= SPACE and byte(data, at) in (SPACE, TAB, RETURN):
        at += 1
    return at


@inline
def skip_plain(data: Array, at: int) -> int:
    """Pass ASCII that stands for itself in a string, eight bytes at a time."""
    while True:
        word = load_word(data, at)
        stops = (((word ^ _QUOTES) - _ONES) | ((word ^ _BACKSLASHES) - _ONES) | (word - _SPACES) | word) & _TOPS
        if stops:
            return at + int(np.int64(trailing_zeros(stops) >> u64(3)))
        at += 8


@inline
def _code_unit(data: Array, at: int) -> Any:
    """The value of four hexadecimal digits; negative if they are not."""
    value = 0
    for offset in range(4):
        value = value * 16 + _HEX[byte(data, at + offset)]
    return value


@inline
def skip_multibyte(data: Array, at: int) -> int:
    lead = byte(data, at)
    count = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
    # The second byte's range rules out overlong forms, surrogates and values past U+10FFFF.
    low = 0xA0 if lead == 0xE0 else 0x90 if lead == 0xF0 else 0x80
    high = 0x9F if lead == 0xED else 0x8F if lead == 0xF4 else 0xBF
    if not (0xC2 <= lead <= 0xF4 and low <= byte(data, at + 1) <= high):
        return -NOT_UTF8
    for offset in range(2, count):
        if byte(data, at + offset) & 0xC0 != 0x80:
            return -NOT_UTF8
    return at + count


@kernel
def skip_string(data: Array, at: int) -> int:
    """From anywhere inside a string."""
    while at >= 0:
        at = skip_plain(data, at)
        stop = byte(data, at)
        if stop == QUOTE_MARK:
            return at + 1
        if stop >= 0x80:
            at = skip_multibyte(data, at)
        elif stop == BACKSLASH and _ESCAPED[byte(data, at + 1)]:
            at += 2
        elif stop == BACKSLASH and byte(data, at + 1) == _LETTER_U and _code_unit(data, at + 2) >= 0:
            at += 6
        else:
            return -NOT_JSON
    return at


@kernel
def unescape(data: Array, start: int, end: int) -> int:
    """Rewrite a valid string's content in place. Returns its new end; half a surrogate pair is a fault."""
    at = out = start
    while at < end:
        if byte(data, at) != BACKSLASH:
            data[out] = data[at]
            at, out = at + 1, out + 1
        elif byte(data, at + 1) != _LETTER_U:
            data[out] = _ESCAPED[byte(data, at + 1)]
            at, out = at + 2, out + 1
        else:
            point = _code_unit(data, at + 2)
            at += 6
            if 0xD800 <= point < 0xE000:
                paired = point < 0xDC00 and byte(data, at) == BACKSLASH and byte(data, at + 1) == _LETTER_U
                if not (paired and 0xDC00 <= _code_unit(data, at + 2) < 0xE000):
                    return -NOT_UTF8
                point = 0x10000 + ((point - 0xD800) << 10) + _code_unit(data, at + 2) - 0xDC00
                at += 6
            tail = (point >= 0x80) + (point >= 0x800) + (point >= 0x10000)
            data[out] = (0xFF80 >> tail if tail else 0) | (point >> 6 * tail)
            for offset in range(1, tail + 1):
                data[out + offset] = 0x80 | (point >> 6 * (tail - offset)) & 0x3F
            out += tail + 1
    return out


@inline
def skip_digits(data: Array, at: int) -> int:
    if not is_digit(data, at):
        return -NOT_JSON
    while is_digit(data, at):
        at += 1
    return at


@inline
def skip_integer(data: Array, at: int) -> int:
    at += byte(data, at) == MINUS
    return at + 1 if byte(data, at) == ZERO else skip_digits(data, at)


@inline
def skip_fraction(data: Array, at: int) -> int:
    """Whatever follows a number's whole part."""
    if byte(data, at) == POINT:
        at = skip_digits(data, at + 1)
    if at >= 0 and byte(data, at) | LOWER_CASE == _LETTER_E:
        at = skip_digits(data, at + 1 + (byte(data, at + 1) in (PLUS, MINUS)))
    return at


@inline
def _skip_scalar(data: Array, at: int) -> int:
    if byte(data, at) == QUOTE_MARK:
        return skip_string(data, at + 1)
    if first_bytes(data, at, 4) in (NULL, _TRUE):
        return at + 4
    if first_bytes(data, at, 5) == _FALSE:
        return at + 5
    at = skip_integer(data, at)
    return skip_fraction(data, at) if at >= 0 else at


@inline
def _skip_member_name(data: Array, at: int) -> int:
    at = skip_string(data, at + 1) if byte(data, at) == QUOTE_MARK else -NOT_JSON
    if at < 0:
        return at
    at = skip_space(data, at)
    return skip_space(data, at + 1) if byte(data, at) == COLON else -NOT_JSON


@kernel
def skip_value(data: Array, at: int) -> int:
    """Check and pass any value, in constant memory."""
    depth, in_object = 0, 0  # One bit for each open bracket.
    while at >= 0:
        opener = byte(data, at)
        if opener in (OPEN_OBJECT, OPEN_LIST):
            if depth + 1 == MAX_DEPTH:
                return -TOO_DEEP
            depth, in_object = depth + 1, in_object << 1 | (opener == OPEN_OBJECT)
            at = skip_space(data, at + 1)
            has_more = byte(data, at) != (CLOSE_OBJECT if in_object & 1 else CLOSE_LIST)
        else:
            at, has_more = _skip_scalar(data, at), False
        while not has_more:
            if at < 0 or depth == 0:
                return at
            at = skip_space(data, at)
            if byte(data, at) == COMMA:
                at, has_more = skip_space(data, at + 1), True
            elif byte(data, at) == (CLOSE_OBJECT if in_object & 1 else CLOSE_LIST):
                at, depth, in_object = at + 1, depth - 1, in_object >> 1
            else:
                return -NOT_JSON
        if in_object & 1:
            at = _skip_member_name(data, at)
    return at
