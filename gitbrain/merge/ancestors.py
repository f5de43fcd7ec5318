"""Where two copies of a project share no commit, their histories may still share versions of its files."""

from collections.abc import Iterable

from gitbrain.git.program import is_installed, output
from gitbrain.records import layout

Past = list[tuple[str, str]]
"""Every version of every record in a history, newest first: its path and its blob."""


def past(git_dir: str, tips: Iterable[str], within: str = "") -> Past:
    """The record versions in the history of `tips`. `within` limits it to the history of one file or folder."""
    if not is_installed():
        return []
    paths = [f":(literal){within}"] if within else []
    lines = output(git_dir, "rev-list", "--objects", "--ignore-missing", *tips, "--", *paths).split("\n")
    return [(line[41:], line[:40]) for line in lines if layout.kind_at(line[41:])]


def in_common(one: Past, other: Past) -> dict[str, str]:
    """For each file name, the last version that both had. There is none where one went back to an earlier version."""
    mine, theirs = _newest_known(one, other), _newest_known(other, one)
    return {name: blob for name, blob in mine.items() if theirs.get(name) == blob}


def name_of(path: str) -> str:
    """The file's name without its folders, which stays the same when its project moves."""
    return path.rpartition("/")[2]


def _newest_known(history: Past, other: Past) -> dict[str, str]:
    known = {blob for _, blob in other}
    return {name_of(path): blob for path, blob in reversed(history) if blob in known}
