"""Know a project that has no remote by its checkout's first commits, as well as by its path.

They are noted beside the brain when first seen, since a claim is this machine's too, and a read never commits.
"""

import json
import os
from contextlib import suppress

from gitbrain.base import dates, durable
from gitbrain.projects.checkout import Checkout
from gitbrain.projects.registry import Member


def is_same_history(member: Member, place_key: str, checkout: Checkout | None) -> bool:
    """False if what is at a claimed place now has no first commit in common with what was there."""
    stamp, known = None, None
    with suppress(ValueError):
        stamp, known = json.loads(member.brain.mark(_mark(member, place_key)) or "")
    if stamp == _stamp(checkout, has_roots=bool(known)):
        return True
    found = _roots(checkout)
    if found is None:
        return True  # Git cannot tell.
    if known and set(known).isdisjoint(found):
        return False
    if known == [] and found and checkout and _is_clone(checkout):
        return False
    _note(member, place_key, checkout, sorted({*(known or ()), *found}))
    return True


def start_over(member: Member, place_key: str, checkout: Checkout | None) -> None:
    """For a place that has just been given to the project."""
    member.brain.clear_mark(_mark(member, place_key))
    if (found := _roots(checkout)) is not None:
        _note(member, place_key, checkout, found)


def _mark(member: Member, place_key: str) -> str:
    return f"roots-{member.project.id}-{place_key}"


def _note(member: Member, place_key: str, checkout: Checkout | None, roots: list[str]) -> None:
    with suppress(OSError):
        member.brain.set_mark(_mark(member, place_key), json.dumps([_stamp(checkout, has_roots=bool(roots)), roots]))


def _stamp(checkout: Checkout | None, *, has_roots: bool) -> str:
    """Changes with the repository, with its first commit, and daily, so that an amended first commit is learned."""
    if checkout is None:
        return ""
    names = ["config"] if has_roots else ["config", "refs/heads", "reftable", "logs"]
    paths = filter(os.path.exists, (os.path.join(checkout.common_dir, name) for name in names))
    return repr([dates.now()[:10], *((found.st_ino, found.st_ctime_ns) for found in map(os.stat, paths))])


def _roots(checkout: Checkout | None) -> list[str] | None:
    if checkout is None:
        return []
    from gitbrain.git.program import ask

    found = ask(checkout.root, "rev-list", "--max-parents=0", "--branches", "--reflog")
    return None if found is None else found.split()


def _is_clone(checkout: Checkout) -> bool:
    log = durable.read_bytes(os.path.join(checkout.common_dir, "logs", "HEAD")) or b""
    return b"\tclone: " in log.partition(b"\n")[0]
