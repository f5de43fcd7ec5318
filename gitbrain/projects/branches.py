"""Which branch a checkout is on, what it has changed, and whether another has been merged into it."""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from typing import NamedTuple

from gitbrain.base import dates, durable
from gitbrain.base.text import digest
from gitbrain.home.home import Home
from gitbrain.projects.places.checkout import Checkout

_USUAL_MAINS = ("main", "master", "trunk")
_MOST_COMMITS = "2000"
_MOVED_WITH_HEAD = ("HEAD", "logs/HEAD", "refs/heads", "reftable", "shallow")
_MOST_CHANGED = 500


class Branch(NamedTuple):
    name: str | None
    """None on a detached HEAD, and outside a checkout."""
    is_main: bool


def branch_of(home: Home, checkout: Checkout) -> Branch:
    """The checkout's branch. It is a main one if origin's HEAD names it, or it is main, master or trunk."""
    if os.path.isdir(os.path.join(checkout.common_dir, "reftable")):
        slot = os.path.join(checkout.git_dir, "reftable")
        name, main = home.parsed.get(slot, head_stamp(checkout).encode(), lambda _: _read_by_git(checkout.root))
    else:
        name = _target(os.path.join(checkout.git_dir, "HEAD"), "refs/heads/")
        main = _target(os.path.join(checkout.common_dir, "refs", "remotes", "origin", "HEAD"), "refs/remotes/origin/")
    return Branch(name, name is not None and name in (main, *_USUAL_MAINS))


def own_tip(checkout: Checkout | None, branch: Branch) -> str | None:
    """A side branch's last commit, for detecting its merge later. None if another branch already has that commit."""
    if checkout is None or branch.name is None or branch.is_main:
        return None
    others = (f"--exclude={branch.name}", "--branches", f"--exclude=*/{branch.name}", "--remotes")
    return ask_git(checkout.root, "rev-list", "-1", "HEAD", "--not", *others, "--") or None


def changed_files(directory: str, branch: Branch) -> list[str]:
    """The files under a directory that are not committed, or that a side branch's own commits have changed."""
    names = ("--name-only", "--relative", "--no-renames", "-z")
    questions = [("ls-files", "--modified", "--others", "--exclude-standard", "-z"), ("diff", "--cached", *names)]
    if not branch.is_main:
        mains = ("origin/HEAD", *_USUAL_MAINS, *(f"origin/{name}" for name in _USUAL_MAINS))
        questions.append(("log", "--ignore-missing", "-n", "100", "--format=", *names, "HEAD", "--not", *mains, "--"))
    listed = (name.strip("\n") for words in questions for name in ask_git(directory, *words, timeout=1).split("\0"))
    return list(dict.fromkeys(filter(None, listed)))[:_MOST_CHANGED]


class Merges:
    """What has been merged into the present branch. Git is asked again only once HEAD has moved."""

    def __init__(self, home: Home, checkout: Checkout, present: Branch) -> None:
        self._checkout = checkout
        self._path = os.path.join(home.state, "cache", f"merged-{digest(f'{checkout.git_dir} {present.name}')}.json")
        self._stamp = head_stamp(checkout)
        self._known: dict[str, list[str]] = {}
        """For each branch or commit, hashed: the time up to which it is merged, and the stamp when git said so."""
        with suppress(OSError, ValueError):
            self._known = json.loads(durable.read_bytes(self._path) or b"{}")

    def has(self, branch: str, moment: str, tip: str | None = None) -> bool:
        """True if what had been done on that branch by that moment is in the present one.

        `tip` is the branch's `own_tip` at that moment. It tells where git has no trace of the branch's name:
        on another machine, or once a work tree has been removed with its reflog.
        """
        if self._is_merged(branch, moment, _merged_until):
            return True
        # It comes from a file that anyone may have edited, and goes on git's command line.
        if tip is None or not re.fullmatch("[0-9a-f]{40,64}", tip):
            return False
        return self._is_merged(tip, moment, _commit_merged_until)

    def _is_merged(self, name: str, moment: str, merged_until: Callable[[str, str], str]) -> bool:
        until, stamp = self._known.get(digest(name), ["", ""])
        if until < moment and stamp != self._stamp:
            until = max(until, merged_until(self._checkout.root, name))
            self._known[digest(name)] = [until, self._stamp]
            with suppress(OSError):
                durable.replace(self._path, json.dumps(self._known).encode(), durable=False)
        return moment <= until


def _target(symbolic_ref: str, prefix: str) -> str | None:
    text = (durable.read_bytes(symbolic_ref) or b"").decode(errors="replace").strip()
    return text.removeprefix(f"ref: {prefix}") if text.startswith(f"ref: {prefix}") else None


def head_stamp(checkout: Checkout) -> str:
    """Changes whenever HEAD moves."""
    folders = (checkout.git_dir, checkout.common_dir)
    paths = (os.path.join(folder, name) for folder in folders for name in _MOVED_WITH_HEAD)
    return digest(repr([(found.st_mtime_ns, found.st_size) for found in map(os.stat, filter(os.path.exists, paths))]))


def has_commits(checkout: Checkout) -> bool:
    """Told without git, so it may be true of one that has none."""
    places = [os.path.join(checkout.common_dir, name) for name in ("packed-refs", "reftable", "logs/HEAD", "shallow")]
    return any(map(os.path.exists, places)) or bool(durable.names_in(os.path.join(checkout.common_dir, "refs/heads")))


def ask_git(root: str, *arguments: str, timeout: float | None = None) -> str:
    from gitbrain.git.program import ask

    return ask(root, *arguments, timeout=timeout) or ""


def _read_by_git(root: str) -> list[str | None]:
    prefixes = {"HEAD": "refs/heads/", "refs/remotes/origin/HEAD": "refs/remotes/origin/"}
    return [ask_git(root, "symbolic-ref", "-q", ref).removeprefix(prefix) or None for ref, prefix in prefixes.items()]


def _merged_until(root: str, branch: str) -> str:
    """The time up to which a branch is in HEAD: now if all of it is, that of its last merge if part is, or empty."""
    local, remote = f"refs/heads/{branch}", f"refs/remotes/origin/{branch}"
    refs = dict(
        map(str.split, ask_git(root, "for-each-ref", "--format=%(refname) %(objectname)", local, remote).splitlines())
    )
    moves = [
        line.partition(" ")[::2]
        for line in ask_git(root, "log", "-g", "-n", _MOST_COMMITS, "--format=%H %gs").splitlines()
    ]
    # A deleted branch's tip is the commit that HEAD was at when it last switched away from it.
    left = [
        moves[n + 1] for n in range(len(moves) - 1) if moves[n][1].startswith(f"checkout: moving from {branch} to ")
    ]
    tip = refs.get(local) or refs.get(remote) or next((sha for sha, _ in left), None)
    base = tip and ask_git(root, "merge-base", "HEAD", tip)
    is_named = any(re.match(rf"(?:merge|pull)\b[^:]* (?:origin/)?{re.escape(branch)}:", text) for _, text in moves)
    if tip and base == tip:
        # A branch with no commit of its own is an ancestor of HEAD too, though nothing was merged.
        history = ask_git(root, "log", "-g", "--format=%gs", local, "--").splitlines() if local in refs else []
        has_commits = remote in refs or len(history) > 1 or any(not text.startswith("checkout:") for _, text in left)
        return dates.now() if has_commits or is_named else ""
    if (tip and base and _was_squashed(root, base, tip)) or (not tip and is_named):
        return dates.now()
    name = re.escape(branch)
    names = rf"Merge (?:remote-tracking )?branch '(?:origin/)?{name}'|Merge pull .* from \S+?/{name}$"
    for line in ask_git(root, "log", "--merges", "-n", _MOST_COMMITS, "--format=%ct %s").splitlines():
        seconds, _, subject = line.partition(" ")
        if re.match(names, subject):
            # The branch went on after this merge, so a memory from the merge's own second may be from after it.
            return dates.stamp(datetime.fromtimestamp(int(seconds) - (1 if tip else 0), UTC))
    return ""


def _commit_merged_until(root: str, commit: str) -> str:
    """The present time if the commit is in HEAD, whole or squashed, and otherwise an empty string."""
    base = ask_git(root, "merge-base", "HEAD", commit)
    return dates.now() if base and (base == commit or _was_squashed(root, base, commit)) else ""


def _was_squashed(root: str, base: str, tip: str) -> bool:
    """True if most of the files, as the branch left them, have been in HEAD's history since it began."""

    def versions(*arguments: str) -> set[tuple[str, str]]:
        listing = ask_git(root, *arguments, "--raw", "--no-abbrev", "--no-renames", "--no-ext-diff", "--")
        return set(re.findall(r"(?m)^:\d+ \d+ \w+ (\w+ ).*?\t(.*)$", listing))

    changed = versions("diff-tree", "-r", base, tip)
    return 2 * len(changed & versions("log", "-n", _MOST_COMMITS, "--format=", f"{base}..HEAD")) > len(changed)
