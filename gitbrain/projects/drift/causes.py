"""The commits that changed what a memory is tied to."""

import re
from functools import cache
from itertools import islice

from gitbrain.projects.branches import ask_git
from gitbrain.projects.drift.files import Files, marks_of
from gitbrain.projects.drift.marks import Version
from gitbrain.records.fields import split_ref

_MOST_READ, _MOST_SHOWN = 60, 5
_SECONDS = 3
_COMMIT = r"\x01(\w+) (\d+) (\S+) ([^\0]*)\0\s*:\d+ \d+ (\w+) (\w+)"


def commits_behind(files: Files, root: str, ref: str, anchors: list[str], since: float) -> list[dict[str, str]]:
    """Newest first, each with its `commit`, `date` and `subject`.

    They go back to the version that the anchor was made of or, if git has none such, to the time `since`.
    """
    path, marks = files.present(split_ref(ref)[0]), marks_of(anchors, ref)

    @cache
    def version(blob: str) -> Version:
        return _version(root, path, blob)

    shape = ("--format=%x01%H %ct %cs %s", "--raw", "--no-abbrev", "--no-merges", "-z", "--encoding=UTF-8")
    log = ask_git(
        root, "--literal-pathspecs", "log", "--follow", f"-n{_MOST_READ}", *shape, "--", path, timeout=_SECONDS
    )
    rows = re.findall(_COMMIT, log)
    anchored = next((place for place, row in enumerate(rows) if _holds(version(row[-1]), marks)), None)
    later = [row for row in rows if int(row[1]) >= since] if anchored is None else rows[:anchored]
    found = (
        {"commit": commit, "date": date, "subject": subject}
        for commit, _, date, subject, before, after in later
        if any(version(before).gist(mark) != version(after).gist(mark) for mark in marks)
    )
    return list(islice(found, _MOST_SHOWN))


def is_uncommitted(files: Files, root: str, ref: str, anchors: list[str]) -> bool:
    """True if what the anchors are about differs from the last commit."""
    committed = _version(root, path := files.present(split_ref(ref)[0]), f"HEAD:./{path}")
    return " ".join(map(committed.gist, marks_of(anchors, ref))) != files.gist(ref, anchors)


def _version(root: str, path: str, blob: str) -> Version:
    return Version(path, ask_git(root, "cat-file", "blob", blob, timeout=_SECONDS).encode())


def _holds(version: Version, marks: list[str]) -> bool:
    return any(version.change(mark) is None for mark in marks)
