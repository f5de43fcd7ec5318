"""Keep paths from outside the project out of what is recorded or handed on."""

import os
import re

from gitbrain.base.system import real_path

OUTSIDE = "[outside path]"
_PATH = r"""(?<![\w.:/\\~-])(?:file://)?((?:~|\.\.|[A-Za-z]:)[/\\](?!/)|/(?=[\w.-]+/))[^\s"'`<>|()\[\],;]*(?<![.:!?])"""
_USUAL_ROOTS = ("home", "Users", "root", "tmp", "var", "opt", "mnt", "srv", "etc", "usr", "private", "Volumes")


def within(root: str, path: str) -> str | None:
    """The path from `root`, with links followed, if it lies there."""
    return inside(root, real_path(os.path.join(root, os.path.expanduser(path))))


def inside(root: str, real: str) -> str | None:
    """The same for a path that is resolved already."""
    if not (real + os.sep).startswith(os.path.join(root, "")):
        return None
    return real[len(os.path.join(root, "")) :].replace(os.sep, "/") or "."


def without_outside(root: str, text: str) -> str:
    """The text, with paths inside the project made relative, and others replaced by a mark."""

    def replacement(match: re.Match[str]) -> str:
        path = match[0].removeprefix("file://")
        top = path.split("/")[1] if match[1] == "/" else None
        # /api/v1/users is a route, not a file.
        if top and top not in _USUAL_ROOTS and not os.path.isdir(f"/{top}"):
            return match[0]
        is_foreign = match[1][1:2] == ":" and not os.path.isabs(path)
        return OUTSIDE if is_foreign or "\0" in path else within(root, path) or OUTSIDE

    return re.sub(_PATH, replacement, text) if "/" in text or "\\" in text else text
