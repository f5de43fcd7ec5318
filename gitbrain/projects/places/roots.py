"""Tell the checkout of a project that has no remote from another checkout at the same path.

A checkout is known by its root commits or, until it has one, by when its repository was created. Both are kept in
a mark of the brain and not in the index, since they are learned during reads, and a read never commits.
"""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from gitbrain.base import dates, durable
from gitbrain.projects.places.checkout import Checkout, ask_git
from gitbrain.projects.registry import Member
from gitbrain.records import layout

_WRITTEN_AT_INIT = ("description", "info/exclude")
"""Files that git writes when it creates a repository, and never again."""


class _Seen(NamedTuple):
    """What was at a claimed place when gitbrain last looked."""

    stamp: str
    roots: Sequence[str]
    created: Sequence[int] = ()
    """When each of _WRITTEN_AT_INIT was written, in nanoseconds."""


def is_same_history(member: Member, place_key: str, checkout: Checkout | None) -> bool:
    """False if there is evidence that the checkout at a claimed place is not the one that was claimed."""
    seen = _recall(member, place_key)
    if seen and seen.stamp == _stamp(checkout, has_roots=bool(seen.roots)):
        return True
    roots = _roots(checkout)
    if roots is None:
        return True  # Git cannot tell.
    if seen is None:
        is_other = checkout is not None and _was_cloned_after_claim(member, place_key, checkout)
    elif seen.roots:
        is_other = set(seen.roots).isdisjoint(roots)
    else:
        is_other = is_other_repository(seen.created, checkout) or (bool(roots) and _cloned_at(checkout) is not None)
    if not is_other:
        _note(member, place_key, checkout, sorted({*seen.roots, *roots}) if seen else roots)
    return not is_other


def start_over(member: Member, place_key: str, checkout: Checkout | None) -> None:
    """Forget what was at a place that has just been given to the project, and note what is there now."""
    member.brain.clear_mark(_mark(member, place_key))
    if (roots := _roots(checkout)) is not None:
        _note(member, place_key, checkout, roots)


def _mark(member: Member, place_key: str) -> str:
    return f"roots-{member.project.id}-{place_key}"


def _recall(member: Member, place_key: str) -> _Seen | None:
    with suppress(ValueError, TypeError):
        return _Seen(*json.loads(member.brain.mark(_mark(member, place_key)) or ""))
    return None


def _note(member: Member, place_key: str, checkout: Checkout | None, roots: list[str]) -> None:
    with suppress(OSError):
        seen = _Seen(_stamp(checkout, has_roots=bool(roots)), roots, creation_times(checkout))
        member.brain.set_mark(_mark(member, place_key), json.dumps(seen))


def _stamp(checkout: Checkout | None, *, has_roots: bool) -> str:
    """A value that changes with a new repository and with its first commit. Git is asked again only when it does.

    It also changes daily, so that an amended root commit is learned while the reflog still has the old one.
    """
    if checkout is None:
        return ""
    names = ["config"] if has_roots else ["config", "refs/heads", "reftable", "logs"]
    return repr(
        [
            dates.now()[:10],
            *((found.st_ino, found.st_ctime_ns, found.st_mtime_ns) for found in _statuses(checkout, names)),
        ]
    )


def _statuses(checkout: Checkout, names: Sequence[str]) -> list[os.stat_result]:
    paths = (os.path.join(checkout.common_dir, name) for name in names)
    return [os.stat(path) for path in paths if os.path.exists(path)]


def _roots(checkout: Checkout | None) -> list[str] | None:
    if checkout is None:
        return []
    found = ask_git(checkout.root, "rev-list", "--max-parents=0", "--branches", "--reflog")
    return None if found is None else found.split()


def creation_times(checkout: Checkout | None) -> list[int]:
    return [found.st_mtime_ns for found in _statuses(checkout, _WRITTEN_AT_INIT)] if checkout else []


def is_other_repository(created: Sequence[int], checkout: Checkout | None) -> bool:
    # A backup may restore the times to the second only.
    expected = {*created, *(time - time % 1_000_000_000 for time in created)}
    return bool(expected) and expected.isdisjoint(creation_times(checkout))


def _cloned_at(checkout: Checkout | None) -> int | None:
    """When it was cloned, in seconds, if its reflog begins with that."""
    log = checkout and durable.read_bytes(os.path.join(checkout.common_dir, "logs", "HEAD"))
    entry = re.match(rb".* (\d+) [+-]\d{4}\tclone: ", log or b"")
    return int(entry[1]) if entry else None


def _was_cloned_after_claim(member: Member, place_key: str, checkout: Checkout) -> bool:
    """True if the checkout was cloned after the brain's history shows the claim. For a claim that has no mark."""
    cloned = _cloned_at(checkout)
    if cloned is None:
        return False
    claimed = ask_git(member.brain.path, "log", "-1", "--format=%at", f"-S{place_key}", "--", layout.INDEX_FILE)
    if claimed and int(claimed) != cloned:
        return cloned > int(claimed)
    # The times do not tell. The checkout that was claimed had no remote, and a fresh clone has one.
    return bool(checkout.remotes)
