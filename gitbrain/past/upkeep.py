"""Open a project's past, as fresh as the caller can wait for."""

import os
import sqlite3
from collections.abc import Callable
from contextlib import closing, suppress
from enum import Enum
from typing import TypeVar

from gitbrain.base import durable, locks
from gitbrain.base.errors import GitbrainError
from gitbrain.base.text import digest
from gitbrain.cache.words import is_busy
from gitbrain.home import wishes
from gitbrain.past import sources
from gitbrain.past.index import COMMITS, VERSION, Index, Source
from gitbrain.past.territory import Territory
from gitbrain.projects.branches import has_commits, head_stamp
from gitbrain.projects.places.site import IGNORED
from gitbrain.projects.view import View

T = TypeVar("T")

_QUICK_BYTES, _QUICK_COMMITS = 5_000_000, 1000
_LONG_WAIT_SECONDS, _SHORT_WAIT_SECONDS = 600, 0.05


class Patience(Enum):
    NONE = "take the index as it is"
    LITTLE = "read what is new if that is quick, and else leave it to the worker"
    FULL = "read all that is new"


def is_on(view: View) -> bool:
    if not view.home.setting("past"):
        if os.path.isdir(view.home.past):
            durable.remove_tree(view.home.past)
        return False
    return view.has_files and not view.is_nowhere


def consult(view: View, question: Callable[[Index], T], patience: Patience) -> T | None:
    """None if there is no past to ask. A damaged index is made again."""
    # Nothing is kept of a checkout that is no project yet, unless its past was asked for.
    if not is_on(view) or (view.member is None and patience is not Patience.FULL):
        return None
    for is_last_try in (False, True):
        try:
            return _consult(view, question, patience)
        except (sqlite3.Error, OSError) as error:
            if not is_busy(error):
                with suppress(OSError):
                    durable.remove_tree(os.path.dirname(_path(view)))
            if is_last_try and patience is Patience.FULL:
                hint = f"Check that {view.home.past} can be written, and try again."
                raise GitbrainError("no-past", f"The past cannot be indexed: {error}.", hint) from None
    return None


def catch_up(view: View) -> None:
    consult(view, lambda index: None, Patience.FULL)


def wish_if_behind(view: View) -> None:
    """Have the worker read what is new. For a hook, which may not wait."""
    if view.member and is_on(view):
        known = consult(view, Index.stamps, Patience.NONE) or {}
        if any(_work(view, Territory(view), known)):
            wishes.wish_past(view.home, view.member.project.id, view.directory)


def _consult(view: View, question: Callable[[Index], T], patience: Patience) -> T | None:
    path = _path(view)
    if not os.path.exists(path):
        if patience is Patience.NONE or not any(_work(view, Territory(view), {})):
            return None
        # These were made under other settings, or before the checkout was a project.
        for folder in (os.path.dirname(path), os.path.join(view.home.past, view.resolution.place.key)):
            for name in durable.names_in(folder):
                if not name.startswith(os.path.basename(path)) or folder != os.path.dirname(path):
                    durable.remove(os.path.join(folder, name))
    with closing(Index(path, _LONG_WAIT_SECONDS if patience is Patience.FULL else _SHORT_WAIT_SECONDS)) as index:
        if patience is not Patience.NONE:
            _refresh(view, index, patience)
        if not index.is_built:
            return None
        index.db.execute("BEGIN")
        return question(index)


def _refresh(view: View, index: Index, patience: Patience) -> None:
    if not index.is_built:
        index.build()
    territory = Territory(view)
    if not any(_work(view, territory, index.stamps())):
        return
    from gitbrain.past.indexer import Indexer

    indexer, is_patient = Indexer(view, index, territory), patience is Patience.FULL
    lock = os.path.join(view.home.state, "locks", f"past-{_key(view)}.lock")
    with suppress(*(() if is_patient else (locks.Busy,))), locks.hold(lock, _LONG_WAIT_SECONDS if is_patient else 0):
        gone, changed, stamp = _work(view, territory, index.stamps())
        if gone:
            index.forget(gone)
        is_late = not is_patient and sum(map(indexer.bytes_to_read, changed)) > _QUICK_BYTES
        for source in () if is_late else view.context.track(changed, len(changed), "Reading sessions"):
            indexer.take_transcript(source)
        if stamp and (is_patient or indexer.commits_to_read(_QUICK_COMMITS) < _QUICK_COMMITS):
            indexer.take_commits(stamp)
            stamp = None
        if is_late or stamp:
            wishes.wish_past(view.home, _key(view), view.directory)


def _work(
    view: View, territory: Territory, known: dict[str, tuple[str, str, str]]
) -> tuple[list[str], list[Source], str | None]:
    """The sources that are gone, those that have changed, and the history's stamp if that has."""
    present = sources.transcripts(view, territory, known)
    changed = [source for source in present if known.get(source.name, ("",))[-1] != source.stamp]
    checkout = view.resolution.place.checkout
    stamp = head_stamp(checkout) if checkout and (COMMITS in known or has_commits(checkout)) else None
    gone = known.keys() - {source.name for source in present} - {COMMITS}
    return sorted(gone), changed, None if stamp == known.get(COMMITS, ("",))[-1] else stamp


def _key(view: View) -> str:
    return view.member.project.id if view.member else view.resolution.place.key


def _path(view: View) -> str:
    """Named for the settings that decide what it may hold, so that one made under others is never read."""
    settings = digest(repr([view.home.setting(IGNORED), bool(view.home.setting("recap-days"))]))[:8]
    return os.path.join(view.home.past, _key(view), f"{VERSION}-{settings}.sqlite")
