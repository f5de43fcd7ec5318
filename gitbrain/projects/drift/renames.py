"""Where git says that files have gone."""

import json
import os
import re
from collections import Counter
from collections.abc import Callable
from contextlib import suppress

from gitbrain.base import durable
from gitbrain.base.text import digest
from gitbrain.home.home import Home
from gitbrain.projects.branches import ask_git, head_stamp
from gitbrain.projects.places.checkout import Checkout

_MOST_COMMITS = 2000
_SECONDS = 3
_RENAMES = ("-M", "--diff-filter=R", "--name-status", "--relative", "--no-ext-diff", "-z")


def renamed(home: Home, checkout: Checkout, root: str, paths: Callable[[], list[str]], stamp: str) -> dict[str, str]:
    """The present path for each of the `paths` that is gone. It is kept until git's state, or `stamp`, changes."""

    def follow(_: bytes) -> dict[str, str]:
        if not (gone := [path for path in paths() if not os.path.lexists(os.path.join(root, path))]):
            return {}
        moves = _committed(home, root) | _pairs(ask_git(root, "diff", "--cached", *_RENAMES, timeout=_SECONDS))
        return {path: now for path in gone if (now := _followed(root, path, moves))}

    index = os.path.join(checkout.git_dir, "index")
    state = f"{head_stamp(checkout)} {os.path.exists(index) and os.stat(index).st_mtime_ns} {stamp}"
    return dict(home.parsed.get(f"renames in {root}", state.encode(), follow))


def _committed(home: Home, root: str) -> dict[str, str]:
    """Only the commits that are new since the last time are read."""
    path = os.path.join(home.state, "cache", f"renames-{digest(root)}.json")
    known, moves = "", {}
    with suppress(OSError, ValueError):
        known, moves = json.loads(durable.read_bytes(path) or b"")
    if (tip := ask_git(root, "rev-parse", "--verify", "-q", "HEAD")) and tip != known:
        span = (tip, f"^{tip}~{_MOST_COMMITS}", *([f"^{known}"] if known else []))
        words = ("log", "--ignore-missing", "--format=", *_RENAMES, *span, "--")
        # Newest first, and the newest counts.
        moves |= _pairs(ask_git(root, *words, timeout=_SECONDS))
        with suppress(OSError):
            durable.replace(path, json.dumps([tip, moves]).encode(), durable=False)
    return moves


def _pairs(listing: str) -> dict[str, str]:
    return dict(reversed(re.findall(r"R\d+\0([^\0]+)\0([^\0]+)", listing)))


def _followed(root: str, path: str, moves: dict[str, str]) -> str | None:
    seen = {path}
    while (further := moves.get(path) or _folder_moved(path, moves)) and further not in seen:
        if os.path.lexists(os.path.join(root, further)):
            return further
        seen.add(path := further)
    return None


def _folder_moved(folder: str, moves: dict[str, str]) -> str | None:
    inside = ((old.removeprefix(folder), new) for old, new in moves.items() if old.startswith(f"{folder}/"))
    homes = [new.removesuffix(rest) for rest, new in inside if new.endswith(rest)]
    return Counter(homes).most_common(1)[0][0] if homes else None
