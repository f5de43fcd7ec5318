"""The one background process. It runs the jobs that are wished for (sync, pack, index, embed), and exits."""

import os
import sys
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError
from gitbrain.cache import model, vectors
from gitbrain.home.caller import Caller, caller_in
from gitbrain.home.home import Home, home_path
from gitbrain.home.wishes import EMBED, INDEX, PACK, pending, pending_pasts, take_turn
from gitbrain.past import upkeep
from gitbrain.session import open_session
from gitbrain.store import packs
from gitbrain.sync import exchange, remotes


def main() -> None:
    if sys.platform != "win32":
        os.nice(10)
    home = Home(home_path(os.environ))
    turn = int(sys.argv[1]) if sys.argv[1:] else take_turn(home)
    while turn is not None:
        while _grant_wishes(home):
            pass
        os.close(turn)
        # Look once more: a wish made just before the lock was released could not start a worker of its own.
        with open_session(home.path, None, Caller()) as view:
            turn = take_turn(home) if pending(view.context) or pending_pasts(home) else None


def _grant_wishes(home: Home) -> bool:
    """Run the pending jobs, and return whether there were any. They may wish for more, so call it again."""
    with open_session(home.path, None, Caller()) as view:
        wishes = pending(view.context)
        for brain, job in wishes:
            brain.clear_mark(f"wish-{job}")
            # A failed sync leaves a mark that the brief reports.
            with suppress(GitbrainError, OSError):
                if job == PACK:
                    packs.pack(brain)
                elif job == INDEX:
                    for area in brain.areas():
                        view.ask(lambda caches: None, [area])
                elif job == EMBED:
                    vectors.index(brain.areas(), model.in_use(view.home))
                elif brain.has_remote or remotes.from_template(brain):
                    exchange.sync(brain, exchange.Options())
    pasts = pending_pasts(home)
    for path in pasts:
        directory = os.fsdecode(durable.read_bytes(path) or b"")
        durable.remove(path)
        with suppress(GitbrainError, OSError), open_session(home.path, directory, caller_in()) as view:
            upkeep.catch_up(view)
    return bool(wishes or pasts)


if __name__ == "__main__":
    main()
