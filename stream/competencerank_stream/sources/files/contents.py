"""What the posts of a chunk say, for the filters."""

import re
from collections.abc import Iterator
from contextlib import suppress

import msgspec
import numpy as np

from competencerank.events import QUOTE, REPOST, Decoded
from competencerank_stream.sources.feeds import PostEvent
from competencerank_stream.sources.files.chunks import Chunk

# A hashtag runs to a space, a punctuation mark or an emoji. \w would stop at the vowel signs of Indian scripts.
_ENDS = r"\s!-/:-@[-^`{-~\u2010-\u205e\u3000-\u303f\uff01-\uff20\U0001f000-\U0001ffff"
_HASHTAG = re.compile(rf"(?<![\w&/])[#\uff03]([^{_ENDS}]+)")


class _Content(msgspec.Struct, gc=False):
    text: object = None
    hashtags: object = None
    languages: object = None
    tags: object = None


_CONTENT = msgspec.json.Decoder(_Content)


def posts_in(chunk: Chunk, batch: Decoded) -> Iterator[tuple[int, PostEvent]]:
    """Each post's place in the batch. A repost is one too, as it may show a post that the files lack."""
    rows = np.flatnonzero((batch.events.kind <= QUOTE) | (batch.events.kind == REPOST))
    for row, content in zip(rows.tolist(), _contents(chunk, batch.line[rows].tolist()), strict=True):
        text, hashtags, languages, tags = map(_as_text, msgspec.structs.astuple(content))
        if not hashtags and text and ("#" in text or "\uff03" in text):
            hashtags = " ".join(_HASHTAG.findall(text))
        yield row, PostEvent("post", 0, text=text, hashtags=hashtags, languages=languages, tags=tags)


def _contents(chunk: Chunk, lines: list[int]) -> Iterator[_Content]:
    if (cells := chunk.frame()) is not None:
        columns = [cells[name][lines] if name in cells else [None] * len(lines) for name in _Content.__struct_fields__]
        yield from map(_Content, *(column if isinstance(column, list) else column.to_list() for column in columns))
        return
    documents = chunk.data.split(b"\n")
    for line in lines:
        content = _Content()
        with suppress(ValueError):  # Such as a text that was cut inside an emoji.
            content = _CONTENT.decode(documents[line].removeprefix(b"\xef\xbb\xbf"))
        yield content


def _as_text(value: object) -> str | None:
    if isinstance(value, list):
        return " ".join(map(str, value))
    return value if isinstance(value, str) else None
