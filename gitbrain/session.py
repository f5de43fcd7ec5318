"""The one way in. The command line, the MCP server, hooks, the dashboard and the library all start here."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from datetime import tzinfo

from gitbrain.base.errors import GitbrainError, from_os_error
from gitbrain.base.progress import Tracker, untracked
from gitbrain.cache.pool import Pool
from gitbrain.cache.scanner import Scanner
from gitbrain.cache.warm import Warm
from gitbrain.home import wishes
from gitbrain.home.brain import all_brains
from gitbrain.home.caller import Caller
from gitbrain.home.context import Context
from gitbrain.home.home import Home
from gitbrain.moves import recovery
from gitbrain.projects import agents, placement
from gitbrain.projects.view import View


@contextmanager
def open_session(
    home: str,
    directory: str | None,
    caller: Caller,
    zone: tzinfo | None = None,
    *,
    now: str | None = None,
    pin: str | None = None,
    confirmed: bool = False,
    warn: Callable[[str], None] | None = None,
    track: Tracker = untracked,
    may_wait: bool = True,
    warm: Warm | None = None,
    scanner: Scanner | None = None,
) -> Iterator[View]:
    """The view from a directory, for the length of one command, call or request.

    All that differs between callers is an argument, so one process can have several sessions open.

    directory  where the caller began; None for no project. `now` is where an agent has gone since.
    zone       the caller's time zone; None for this machine's
    pin        a directory that stands in where there is no project
    confirmed  the user said --yes
    warn       None where nobody is listening: what is said only once then waits for a later session
    may_wait   False for a hook, which gives up on a lock at once
    warm       what a server keeps between its sessions
    scanner    one that may fork, or has already begun
    """
    with closing(Pool(scanner or Scanner(), warm)) as caches:
        context = Context(
            Home(home),
            caller,
            zone,
            warn=warn,
            track=track,
            may_wait=may_wait,
            caches=caches,
            finish_move=recovery.finish_move,
        )
        try:
            recovery.finish_interrupted(context)
            view = placement.view_for(context, directory, pin, now)
            view.confirmed = confirmed
            recovery.catch_up(view)
            with suppress(GitbrainError):
                if view.resolution.warning:
                    context.warn(view.resolution.warning)
            if caller.session:
                agents.note_heard(context.home, caller.session)
            yield view
        except OSError as error:
            raise from_os_error(error) from error
        finally:
            _leave(context)


def _leave(context: Context) -> None:
    context.home.parsed.save()
    if context.written:
        for brain in all_brains(context):
            if brain.path in context.written:
                wishes.after_write(brain)
