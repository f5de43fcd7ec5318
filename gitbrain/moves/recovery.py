"""Put right what a killed command left, and take in what plain git has done. This is a step of opening a session.

As a rule there is nothing to do, so the code that would do it is loaded only when there is.
"""

import os
from contextlib import suppress

from gitbrain.base import locks
from gitbrain.base.errors import GitbrainError
from gitbrain.home.brain import Brain, all_brains
from gitbrain.home.context import Context
from gitbrain.projects.view import View


def finish_interrupted(context: Context) -> None:
    """Finish or drop each move and write whose command was killed. One that is still under way is left to it."""
    try:
        finish_move(context, wait=0)
    except locks.Busy:
        pass
    except (OSError, GitbrainError) as error:
        context.warn(f"An interrupted move could not be finished yet: {_cause(error)}")
    for brain in all_brains(context):
        try:
            finish_write(brain)
        except OSError as error:
            context.warn(f"An interrupted write could not be finished yet: {_cause(error)}.")


def finish_move(context: Context, wait: float | None = None) -> None:
    if os.path.exists(context.home.move_path):
        from gitbrain.moves import move

        move.finish(context, wait)


def finish_write(brain: Brain) -> None:
    if os.path.exists(brain.journal_path):
        from gitbrain.store import journal

        # Its writer may be running still, or its repository be damaged, which is for doctor to say.
        with suppress(GitbrainError), brain.lock(wait=0):
            journal.replay(brain)


def catch_up(view: View) -> None:
    """Check what has arrived in a view's brains. The shared one comes first: it may have moved the project."""
    _catch_up_with(view.shared, view)
    # A directory that is refused says so when the view is used. Some commands never use it.
    with suppress(GitbrainError):
        if view.member and not view.member.brain.is_shared:
            _catch_up_with(view.member.brain, view)


def _catch_up_with(brain: Brain, view: View) -> None:
    brain.tell_kept()
    if brain.has_news:
        from gitbrain.moves import arrivals

        arrivals.check_quietly(brain)
        view.look_again()


def _cause(error: OSError | GitbrainError) -> str:
    return str(error.strerror) if isinstance(error, OSError) else error.message
