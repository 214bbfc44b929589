"""The entry point: picks a command, and turns errors into messages and exit codes."""

import gc
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from competencerank.errors import BadInput, CompetenceRankError
from competencerank.threads import abandon_helpers
from competencerank_stream.cli.command import HELP, Command
from competencerank_stream.cli.commands import COMMANDS
from competencerank_stream.monitoring.terminal import clear_progress, printable, say

_INTERRUPTED = 130


def _overview() -> click.Group:
    """Lists the commands without loading them."""
    return click.Group(
        commands=[click.Command(name, short_help=listing.summary) for name, listing in COMMANDS.items()],
        context_settings=HELP,
        help="Find who leads opinion in a social feed.",
        epilog="Each option can also be a COMPETENCERANK_* variable or a key in competencerank.toml.",
    )


def _run(argv: Sequence[str]) -> int:
    if not argv or argv[0] not in COMMANDS:
        context = _overview().make_context("competencerank", list(argv) or ["--help"])
        context.fail(f"No such command {argv[0]!r}; choose from {', '.join(COMMANDS)}.")
    code = Command(argv[0]).run(argv[1:])
    sys.stdout.flush()
    return code


def run(argv: Sequence[str]) -> int:
    """Run a command line and return its exit code."""
    try:
        return _run(argv)
    except click.exceptions.Exit as stop:
        return stop.exit_code
    except click.UsageError as error:
        hint = f" (see {error.ctx.command_path} --help)" if error.ctx else ""
        say(f"competencerank: {printable(' '.join(error.format_message().split()).rstrip('.'))}{hint}")
        return 2
    except CompetenceRankError as error:
        say(f"competencerank: {error}")
        return 2 if isinstance(error, BadInput) else 1
    except BrokenPipeError:
        # The reader has what it wanted, as with `| head`. Python would complain again when it flushes on exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except OSError as error:
        say(f"competencerank: {error}")
        return 1
    except MemoryError:
        say("competencerank: out of memory; use a shorter window, or a machine with more")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    finally:
        clear_progress()


def main() -> NoReturn:
    # Nothing here uses BLAS, whose idle threads would spin on the cores that reading needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Loading libraries makes many objects and no garbage, and looking for some takes a fifth of a short run.
    gc.set_threshold(300_000)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name may hold what the terminal's encoding lacks.
    code = run(sys.argv[1:])
    if code == _INTERRUPTED:
        abandon_helpers()
    gc.freeze()
    sys.exit(code)
