"""The process around a command: how it starts and how it ends."""

import gc
import os
import sys
from contextlib import suppress

from gitbrain.base.errors import GitbrainError
from gitbrain.cache.scanner import Scanner
from gitbrain.home.caller import caller_in
from gitbrain.home.home import home_path

_READS = {"recall", "show", "list", "brief", "ladder", "stats"}


def run() -> None:
    # A command lives for a tenth of a second; looking for cycles would only slow its imports.
    gc.disable()
    for stream in (sys.stdout, sys.stderr):
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    arguments = sys.argv[1:]
    status = 0
    if not _answer_hook(arguments):
        scanner = _scanner_for(arguments)
        from gitbrain.cli.main import main

        status = main(arguments, scanner)
    sys.stderr.flush()
    # Everything is closed and flushed, and tearing the interpreter down would add a tenth to the run.
    os._exit(status)


def _answer_hook(arguments: list[str]) -> bool:
    """Answer a hook in its usual form without importing click: it runs before every prompt."""
    names = arguments[2::2]
    if arguments[:1] != ["hook"] or len(arguments) % 2 or arguments[1][:1] == "-" or set(names) - {"--pin", "--home"}:
        return False
    from gitbrain.hosts import hook

    hook.run(arguments[1:], may_fork=True)
    return True


def _scanner_for(arguments: list[str]) -> Scanner:
    """The command's scanner. For a read, it starts on a large project's files while click loads.

    The arguments are only roughly parsed here, and a scan of the wrong project is not used.
    """
    words = [word for word in arguments if word not in ("--json", "--compact")]
    directory, command = words[1:3] if words[:1] == ["-C"] and len(words) > 2 else (".", "".join(words[:1]))
    scanner = Scanner(may_fork=True)
    if command in _READS:
        from gitbrain.session import open_session

        # The command itself meets the same trouble, and reports it.
        with (
            suppress(GitbrainError, MemoryError),
            open_session(home_path(os.environ), directory, caller_in(), may_wait=False, scanner=scanner) as view,
        ):
            view.look_ahead(view.own + (view.neighbours if "--all-projects" in words else []))
    return scanner
