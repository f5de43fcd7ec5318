"""Which branch a checkout is on, and whether another has been merged into it."""

import json
import os
import re
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gitbrain.base import dates, durable
from gitbrain.base.text import digest
from gitbrain.home.home import Home
from gitbrain.projects.checkout import Checkout

_USUAL_MAINS = ("main", "master", "trunk")
_MOST_COMMITS = "2000"


class Branch(NamedTuple):
    name: str | None
    """None on a detached HEAD, and outside a checkout."""
    is_main: bool


def branch_of(home: Home, checkout: Checkout) -> Branch:
    """The main branch is the one that origin's HEAD names, or else one with a usual name."""
    if os.path.isdir(os.path.join(checkout.common_dir, "reftable")):
        slot = os.path.join(checkout.git_dir, "reftable")
        name, main = home.parsed.get(slot, _stamp(checkout).encode(), lambda _: _read_by_git(checkout.root))
    else:
        name = _target(os.path.join(checkout.git_dir, "HEAD"), "refs/heads/")
        main = _target(os.path.join(checkout.common_dir, "refs", "remotes", "origin", "HEAD"), "refs/remotes/origin/")
    return Branch(name, name is not None and name in (main, *_USUAL_MAINS))


class Merges:
    """What has been merged into the present branch. Git is asked again only once HEAD has moved."""

    def __init__(self, home: Home, checkout: Checkout, present: Branch) -> None:
        self._checkout = checkout
        self._path = os.path.join(home.state, "cache", f"merged-{digest(f'{checkout.git_dir} {present.name}')}.json")
        self._stamp = _stamp(checkout)
        self._known: dict[str, list[str]] = {}
        """By a hash of each branch's name: until when its work is in, and the stamp when that was worked out."""
        with suppress(OSError, ValueError):
            self._known = json.loads(durable.read_bytes(self._path) or b"{}")

    def has(self, branch: str, moment: str) -> bool:
        """True if what had been done on that branch by that moment is in the present one."""
        until, stamp = self._known.get(digest(branch), ["", ""])
        if until < moment and stamp != self._stamp:
            until = max(until, _merged_until(self._checkout.root, branch))
            self._known[digest(branch)] = [until, self._stamp]
            with suppress(OSError):
                durable.replace(self._path, json.dumps(self._known).encode(), durable=False)
        return moment <= until


def _target(symbolic_ref: str, prefix: str) -> str | None:
    text = (durable.read_bytes(symbolic_ref) or b"").decode(errors="replace").strip()
    return text.removeprefix(f"ref: {prefix}") if text.startswith(f"ref: {prefix}") else None


def _stamp(checkout: Checkout) -> str:
    """Changes whenever HEAD moves."""
    folders = (checkout.git_dir, checkout.common_dir)
    paths = (os.path.join(folder, name) for folder in folders for name in ("logs/HEAD", "refs/heads", "reftable"))
    return digest(repr([(found.st_mtime_ns, found.st_size) for found in map(os.stat, filter(os.path.exists, paths))]))


def _git(root: str, *arguments: str) -> str:
    from gitbrain.git.program import ask

    return ask(root, *arguments) or ""


def _read_by_git(root: str) -> list[str | None]:
    prefixes = {"HEAD": "refs/heads/", "refs/remotes/origin/HEAD": "refs/remotes/origin/"}
    return [_git(root, "symbolic-ref", "-q", ref).removeprefix(prefix) or None for ref, prefix in prefixes.items()]


def _merged_until(root: str, branch: str) -> str:
    """Now, if all of the branch is in HEAD; or else the time of its last merge; or else nothing."""
    local, remote = f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"
    refs = dict(
        map(str.split, _git(root, "for-each-ref", "--format=%(refname) %(objectname)", local, remote).splitlines())
    )
    moves = [
        line.partition(" ")[::2]
        for line in _git(root, "log", "-g", "-n", _MOST_COMMITS, "--format=%H %gs").splitlines()
    ]
    # A deleted branch was last where HEAD left it.
    left = [
        moves[n + 1] for n in range(len(moves) - 1) if moves[n][1].startswith(f"checkout: moving from {branch} to ")
    ]
    tip = refs.get(local) or refs.get(remote) or next((sha for sha, _ in left), None)
    base = tip and _git(root, "merge-base", "HEAD", tip)
    is_named = any(re.match(rf"(?:merge|pull)\b[^:]* (?:origin/)?{re.escape(branch)}:", text) for _, text in moves)
    if tip and base == tip:
        # A branch that has had no commit is in HEAD too, but what was done on it is not.
        history = _git(root, "log", "-g", "--format=%gs", local, "--").splitlines() if local in refs else []
        has_commits = remote in refs or len(history) > 1 or any(not text.startswith("checkout:") for _, text in left)
        return dates.now() if has_commits or is_named else ""
    if (tip and base and _was_squashed(root, base, tip)) or (not tip and is_named):
        return dates.now()
    name = re.escape(branch)
    names = rf"Merge (?:remote-tracking )?branch '(?:origin/)?{name}'|Merge pull .* from \S+?/{name}$"
    for line in _git(root, "log", "--merges", "-n", _MOST_COMMITS, "--format=%ct %s").splitlines():
        seconds, _, subject = line.partition(" ")
        if re.match(names, subject):
            # With more on the branch since, a memory of that very second may be of either side of the merge.
            return dates.stamp(datetime.fromtimestamp(int(seconds) - (1 if tip else 0), UTC))
    return ""


def _was_squashed(root: str, base: str, tip: str) -> bool:
    """True if most of the files, as the branch left them, have been in HEAD's history since it began."""

    def versions(*arguments: str) -> set[tuple[str, str]]:
        listing = _git(root, *arguments, "--raw", "--no-abbrev", "--no-renames", "--no-ext-diff", "--")
        return set(re.findall(r"(?m)^:\d+ \d+ \w+ (\w+ ).*?\t(.*)$", listing))

    changed = versions("diff-tree", "-r", base, tip)
    return 2 * len(changed & versions("log", "-n", _MOST_COMMITS, "--format=", f"{base}..HEAD")) > len(changed)
