"""Decodes files batch by batch, and sorts the events into feeds."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby, islice
from typing import NotRequired, TypedDict, Unpack

from competencerank.errors import BadInput
from competencerank.events import FIELDS, Decoded, Events, decode
from competencerank.settings import DEFAULT_FEED
from competencerank.threads import in_order
from competencerank.times import now
from competencerank_stream.config.reading import ReadOptions
from competencerank_stream.sources.files.archive import is_archived, narrowed, read_archived
from competencerank_stream.sources.files.bad_rows import BadRows, CountRejects
from competencerank_stream.sources.files.chunks import Chunk, Run
from competencerank_stream.sources.files.exclusion import Exclusion
from competencerank_stream.sources.files.gathering import Places, gather
from competencerank_stream.sources.files.handles import CaseHint, with_plain_handles
from competencerank_stream.sources.files.id_clashes import IdClashes
from competencerank_stream.sources.files.opening import read_files
from competencerank_stream.sources.files.recognition import read_source
from competencerank_stream.sources.files.source import InputFile
from competencerank_stream.sources.files.subreddits import SubredditChoice
from competencerank_stream.sources.formats.protocol import Description, column_key

_FEEDS_NAMED = 10


class Callbacks(TypedDict):
    warn: Callable[[str], None]
    progress: Callable[[str], None]
    rejected: NotRequired[CountRejects | None]  # Is told the numbers of bad rows as they come.
    found_site: NotRequired[Callable[[str], None]]  # Is told the site that a format names, before each of its batches.
    described: NotRequired[Callable[[str, Description], None]]  # Hears how each file or sheet is read.


def read_batches(
    paths: Sequence[str], options: ReadOptions, **callbacks: Unpack[Callbacks]
) -> Iterator[tuple[str, Decoded]]:
    """Each batch with its feed. Raises BadInput after the last one if too many rows were bad."""
    for batch, places in _sorted(paths, options, callbacks):
        yield from ((feed, batch.take(which)) for feed, which in places.items())


def read_events(
    paths: Sequence[str], options: ReadOptions, **callbacks: Unpack[Callbacks]
) -> Iterator[tuple[str, Events]]:
    """The same for those who can wait: batches that are spread over many feeds are gathered into larger ones."""
    return gather(_sorted(paths, options, callbacks))


def _sorted(paths: Sequence[str], options: ReadOptions, callbacks: Callbacks) -> Iterator[tuple[Decoded, Places]]:
    warn, found_site = callbacks["warn"], callbacks.get("found_site")
    run, only = Run(options, warn, callbacks.get("described")), None if options.every_feed else options.feed
    subreddit = SubredditChoice(run)
    checked = ((chunk, subreddit.sift(batch)) for chunk, batch in _checked(paths, run, callbacks))
    if options.has_filters:
        from competencerank_stream.sources.files.selection import Selection

        batches = Selection(options, warn).apply(checked)
    else:
        batches = (batch for _, batch in checked)
    feeds, others = set[str](), set[str]()
    for batch in subreddit.settle(batches):
        if found_site and run.site:
            found_site(run.site)
        places = batch.feed_places(only or DEFAULT_FEED)
        others.update(islice(places, _FEEDS_NAMED - len(others)))
        places = {feed: which for feed, which in places.items() if only in (None, feed)}
        feeds.update(places)
        if len(feeds) > options.max_feeds:
            limit = f"more than {options.max_feeds:,} feeds"
            raise BadInput(f"the files hold {limit}; choose one with --feed, or raise --max-feeds")
        yield batch, places
    if others and not feeds:
        warn(f"Note: --feed {options.feed} matched no event. Among the files' feeds are {', '.join(sorted(others))}.")


def _checked(paths: Sequence[str], run: Run, callbacks: Callbacks) -> Iterator[tuple[Chunk, Decoded]]:
    """The good events of the accounts that count. What is wrong with the files as a whole is raised at the end."""
    options, events = run.options, 0
    bad_rows = BadRows(run.warn, callbacks.get("rejected"), options.feed or DEFAULT_FEED)
    clashes, case_hint = IdClashes(), CaseHint(run.warn)
    exclusion = Exclusion(options.exclude, options.ignore_case)
    for name, chunk, batch in _decoded(_chunks(paths, run), options.keep_text):
        bad_rows.add(name, chunk, batch)
        if not len(batch.events):
            continue
        callbacks["progress"](f"Reading {name}: {(events := events + len(batch.events)):,} events")
        if options.ignore_case:
            batch = with_plain_handles(batch)
        else:
            case_hint.look_at(batch)
        clashes.add(name, batch)
        yield chunk, exclusion.apply(batch)
    for field in (field for field in FIELDS if field != "text" or options.needs_text):
        for column in options.columns_for(field):
            if column and column_key(column) not in run.columns_seen:
                raise BadInput(f"--column {field}={column}: no table has a column of that name")
    bad_rows.judge(options.skip_bad)
    clashes.judge()
    exclusion.report(run.warn)


def _chunks(paths: Sequence[str], run: Run) -> Iterator[tuple[str, Chunk, bool]]:
    """Each with its file's name, and whether the next may be long in coming."""

    def read(source: InputFile) -> Iterator[tuple[str, Chunk, bool]]:
        return ((source.name, chunk, source.is_waiting) for chunk in read_source(source, run))

    for archived, group in groupby(narrowed(paths, run.options.feed), is_archived):
        files = list(group)
        yield from read_archived(files, run) if archived else read_files(files, run.options.encoding, read)
    for chunk in run.finish():
        yield paths[-1], chunk, False


def _decoded(chunks: Iterator[tuple[str, Chunk, bool]], keep_text: bool) -> Iterator[tuple[str, Chunk, Decoded]]:
    def decoded(name: str, chunk: Chunk, **options: int) -> tuple[str, Chunk, Decoded]:
        return name, chunk, decode(chunk.data if chunk.cells is None else chunk.cells, keep_text=keep_text, **options)

    def works() -> Iterator[Callable[[], tuple[str, Chunk, Decoded]] | None]:
        serial = 0
        for name, chunk, is_waiting in chunks:
            yield partial(decoded, name, chunk, now=now(), serial=serial)
            serial += len(chunk.data if chunk.cells is None else chunk.cells)
            if is_waiting:
                yield None

    return in_order(works(), spare=0)
