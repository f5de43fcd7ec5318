"""The one background process. It grants every wish, and exits."""

import os
import sys
from contextlib import suppress

from gitbrain.errors import GitbrainError
from gitbrain.semantic import model, vectors
from gitbrain.store import background, packing
from gitbrain.store.home import Home
from gitbrain.sync import remotes, syncing


def main() -> None:
    if sys.platform != "win32":
        os.nice(10)
    home = Home()
    turn = int(sys.argv[1]) if sys.argv[1:] else background.take_turn(home)
    while turn is not None:
        while _grant_wishes():
            pass
        os.close(turn)
        # A wish made between the last look and the release started no worker.
        turn = background.take_turn(home) if background.wishes(home) else None


def _grant_wishes() -> bool:
    with Home() as home:
        wishes = background.wishes(home)
        for brain, job in wishes:
            brain.clear_mark(f"wish-{job}")
            # A failed sync leaves a mark that the brief reports.
            with suppress(GitbrainError, OSError):
                if job == background.PACK:
                    packing.pack(brain)
                elif job == background.EMBED:
                    vectors.index(brain.areas(), model.in_use(home))
                elif brain.has_remote or remotes.from_template(brain):
                    syncing.sync(brain, syncing.Options())
        for brain in home.written if home.setting("semantic") else ():
            brain.set_mark(f"wish-{background.EMBED}")
        home.written.clear()
    return bool(wishes)


if __name__ == "__main__":
    main()
