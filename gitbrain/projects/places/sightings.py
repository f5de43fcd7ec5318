"""What was last seen at a claimed checkout that has a remote, so that a move or a renamed remote can be followed.

The index has only a hash of each path. This is kept in a mark of the brain, which is never synced.
"""

import json
import os
from contextlib import suppress
from typing import NamedTuple

from gitbrain.base import dates, durable
from gitbrain.home.brain import Brain
from gitbrain.projects.places import roots
from gitbrain.projects.places.checkout import Checkout, ask_git
from gitbrain.projects.places.site import Place
from gitbrain.projects.registry import Member

_ROOT_SECONDS = 2


class _Sighting(NamedTuple):
    path: str
    origins: list[str]
    remotes: list[str]
    created: list[int]
    root: str = ""
    """Its first commit."""
    asked: str = ""
    """The day on which git was last asked for that."""


def note(member: Member, place: Place) -> None:
    checkout = place.checkout
    if checkout is None or not place.remotes:
        return
    last, created = _recall(member, place.key), roots.creation_times(checkout)
    root, asked = (last.root, last.asked) if last and last.created == created else ("", "")
    if not root and asked != dates.now()[:10] and _may_have_commits(checkout):
        root, asked = _root_of(checkout), dates.now()[:10]
    path = os.path.normpath(os.path.join(checkout.main_root, os.path.relpath(place.directory, checkout.root)))
    if (now := _Sighting(path, list(place.origins), place.remotes, created, root, asked)) != last:
        with suppress(OSError):
            member.brain.set_mark(_mark(member, place.key), json.dumps(now))


def moved_from(member: Member, place: Place) -> list[str]:
    """The project's claims whose directories no longer exist, and had this place's remote."""
    seen = ((key, _recall(member, key)) for key in member.claims)
    return [key for key, last in seen if last and set(last.origins) & set(place.origins) and _is_gone(last.path)]


def has_only_new_remote(member: Member, place: Place) -> bool:
    """True for the very repository that was claimed here, with its history. A new clone of one template is not."""
    last, checkout = _recall(member, place.key), place.checkout
    if not (last and last.root and last.created and checkout and place.remotes):
        return False
    if roots.is_other_repository(last.created, checkout):
        return False
    if last.remotes != place.remotes:
        if not ask_git(checkout.root, "for-each-ref", "--count=1", f"--contains={last.root}", "refs/heads"):
            return False
        note(member, place)
    return True


def could_be_checkout_of(member: Member, place: Place) -> bool:
    """False if none of the project's checkouts here has a remote of the place's, whatever its index says."""
    seen = list(filter(None, (_recall(member, key) for key in member.claims)))
    return not seen or any(set(last.remotes) & set(place.remotes) for last in seen)


def forget(brain: Brain, project_id: str) -> None:
    """For a purge, since a path may name a client."""
    brain.clear_marks(f"seen-{project_id}-")


def _mark(member: Member, place_key: str) -> str:
    return f"seen-{member.project.id}-{place_key}"


def _recall(member: Member, place_key: str) -> _Sighting | None:
    with suppress(ValueError, TypeError):
        return _Sighting(*json.loads(member.brain.mark(_mark(member, place_key)) or ""))
    return None


def _is_gone(path: str) -> bool:
    """A folder that merely cannot be read is not."""
    try:
        os.lstat(path)
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)
    return False


def _may_have_commits(checkout: Checkout) -> bool:
    has_branch = bool(durable.names_in(os.path.join(checkout.common_dir, "refs", "heads")))
    return has_branch or any(os.path.exists(os.path.join(checkout.common_dir, n)) for n in ("packed-refs", "reftable"))


def _root_of(checkout: Checkout) -> str:
    """In a history too long to walk at once, its present commit stands in."""
    root = ask_git(checkout.root, "rev-list", "--max-parents=0", "--first-parent", "HEAD", timeout=_ROOT_SECONDS)
    return root or ask_git(checkout.root, "rev-parse", "--verify", "HEAD") or ""
