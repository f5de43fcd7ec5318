"""Start on a read's files before click has loaded."""

import os
from contextlib import suppress

from gitbrain.base.errors import GitbrainError
from gitbrain.cache.scanner import Scanner
from gitbrain.home.caller import caller_in
from gitbrain.home.home import home_path

_READS = {"recall", "show", "list", "brief", "ladder", "stats"}


def scanner_for(arguments: list[str]) -> Scanner:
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
