"""The one writer of files outside a brain. It replaces only what it wrote, and only where that is safe."""

import os
import stat
from collections.abc import Callable
from typing import NoReturn

from gitbrain.base import durable
from gitbrain.base.errors import BadInput, Refused
from gitbrain.base.system import ancestors, real_path
from gitbrain.base.text import digest, encode_like
from gitbrain.git.program import ignores
from gitbrain.home.index import Project
from gitbrain.projects import claims
from gitbrain.projects.view import View
from gitbrain.projects.writer import settled_member


def write(view: View, given: str, text: str, *, allow_outside: bool = False, allow_tracked: bool = False) -> str:
    """Write a file, and return its absolute path. Refuses to replace content that gitbrain did not write."""
    path = _checked_path(view, given, allow_outside, allow_tracked)
    member = settled_member(view)
    keys = [digest(f"{machine} {os.path.normcase(path)}") for machine in view.home.machines]
    key, content = keys[0], text.encode()
    with view.home.names_lock():
        present = _content_hash(path)
        written = (member.brain.read_index().project(member.project.id) or member.project).files
        known = next((written[key] for key in keys if key in written), None)
        if present is not None and present not in (known or ()):
            why = "was edited since gitbrain wrote it" if known else "exists, and gitbrain did not create it"
            _refuse("not-ours", path, why, "Move or delete it, or choose another name.")
        if present != _hash(content):
            # Both hashes are noted first, so that after a kill the file is known whichever it holds.
            def noted(project: Project) -> Project:
                return project._replace(files=project.files | {key: [*filter(None, [present]), _hash(content)]})

            claims.update(member, "write", noted)
            durable.replace(path, content, mode=stat.S_IMODE(os.lstat(path).st_mode) if present else None)
    return path


def update(view: View, given: str, change: Callable[[bytes], str], *, allow_outside: bool = False) -> str:
    """Update a file that git may track, whoever wrote it. `change` must refuse content that it would lose."""
    path = _checked_path(view, given, allow_outside, allow_tracked=True)
    with view.home.names_lock():
        is_there = _content_hash(path) is not None
        present = durable.read_bytes(path) or b""
        if (content := encode_like(present, change(present))) != present:
            durable.replace(path, content, mode=stat.S_IMODE(os.lstat(path).st_mode) if is_there else None)
    return path


def _checked_path(view: View, given: str, allow_outside: bool, allow_tracked: bool) -> str:
    if given in ("", "-") or given.endswith(("/", os.sep)):
        raise BadInput("usage", "This takes the name of a file.", "To print instead, leave the option off.")
    path = _without_links(real_path(view.directory), os.path.expanduser(given))
    folders = ancestors(real_path(os.path.dirname(path)))
    if view.home.path in folders or any(map(_is_git_dir, [path, *folders])):
        _refuse("inside-git", path, "is inside a .git folder or gitbrain's home", "Choose another place.")
    existing = next(folder for folder in folders if os.path.isdir(folder))
    if not allow_outside and not _is_in_project(view, folders, existing):
        _refuse("outside-project", path, "is outside this project", "Add --allow-outside if you mean it.")
    in_checkout = any(os.path.lexists(os.path.join(folder, ".git")) for folder in folders)
    if in_checkout and not allow_tracked and not ignores(existing, path):
        _refuse(
            "would-be-tracked", path, "is where git would track it", "Add it to .gitignore, or add --allow-tracked."
        )
    return path


def _without_links(start: str, given: str) -> str:
    """The absolute path, refused if it crosses a link. Each step is checked, since normalising hides link/.."""
    drive, rest = os.path.splitdrive(given)
    path = drive + os.sep if os.path.isabs(given) else start
    for name in rest.replace(os.sep, "/").split("/"):
        path = os.path.normpath(os.path.join(path, name))
        if os.path.islink(path) or os.path.realpath(path) != path:
            _refuse("symlink", path, "is a symbolic link", "Give the real path.")
    return path


def _is_git_dir(path: str) -> bool:
    is_named_so = os.path.basename(path).lower().rstrip(". ") == ".git"
    return is_named_so or all(os.path.exists(os.path.join(path, name)) for name in ("HEAD", "objects", "refs"))


def _is_in_project(view: View, folders: list[str], existing: str) -> bool:
    """True if the path is in this project, and not in another project or checkout nested inside it."""
    if view.resolution.place.directory not in folders:
        return False
    return view.at(existing).or_nowhere().resolution.place.directory == view.resolution.place.directory


def _content_hash(path: str) -> str | None:
    if not os.path.lexists(path):
        return None
    if not stat.S_ISREG(os.lstat(path).st_mode):
        _refuse("not-a-file", path, "is a folder or a device", "Give a file's name.")
    return _hash(durable.read_bytes(path) or b"")


def _hash(content: bytes) -> str:
    return digest(content.decode("latin-1"))


def _refuse(code: str, path: str, why: str, hint: str) -> NoReturn:
    raise Refused(code, f"{path} {why}, so nothing was written.", hint)
