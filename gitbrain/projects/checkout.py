"""What a directory's git checkout says about who it is. Reads files; runs nothing."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.errors import GitbrainError
from gitbrain.store import durable
from gitbrain.store.home import Home
from gitbrain.store.record import digest


class Checkout(NamedTuple):
    root: str
    main_root: str
    """The main work tree, if this is a linked one."""
    remotes: list[str]
    """Hashes of the normalised URLs, origin first."""
    name: str
    """What the remote, or else the folder, is called."""


class Branch(NamedTuple):
    name: str | None
    """None on a detached HEAD, and outside a checkout."""
    is_main: bool


def ancestors(directory: str) -> list[str]:
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def find_checkout(home: Home, directory: str) -> Checkout | None:
    root = next((path for path in ancestors(directory) if os.path.lexists(os.path.join(path, ".git"))), None)
    if root is None:
        return None
    git_dir, main_root = _locate(root)
    config_path = os.path.join(git_dir, "config")
    content = durable.read_bytes(config_path) or b""
    remotes, name = [], ""
    if b"[remote" in content.lower():
        remotes, name = home.parsed.get(config_path, content, lambda content: _read_remotes(content, main_root))
    return Checkout(root, main_root, remotes, name or os.path.basename(main_root).removesuffix(".git"))


def branch_of(root: str) -> Branch:
    """The main branch is the one that origin's HEAD names, or else one with a usual name."""
    marker = os.path.join(root, ".git")
    own = marker if os.path.isdir(marker) else _follow(marker, "gitdir:") or marker
    name = _target(os.path.join(own, "HEAD"), "refs/heads/")
    common = _locate(root)[0]
    main = _target(os.path.join(common, "refs", "remotes", "origin", "HEAD"), "refs/remotes/origin/")
    # A repository that keeps its refs in a reftable has only a placeholder here.
    return Branch(name, name in (main, "main", "master", "trunk", ".invalid") and name is not None)


def _target(symbolic_ref: str, prefix: str) -> str | None:
    text = (durable.read_bytes(symbolic_ref) or b"").decode(errors="replace").strip()
    return text.removeprefix(f"ref: {prefix}") if text.startswith(f"ref: {prefix}") else None


def normalise_remote(url: str, base: str) -> str:
    """One spelling for SSH and HTTPS, with no credentials, port or suffix."""
    url = url.strip()
    match = re.match(r"(?!file:)[\w+.-]+://(?:[^/]*@)?(\[[^]]*\]|[^/:]*)(?::\d*)?(.*)", url)
    match = match or re.match(r"(?!file:)(?:[^/:]*@)?([^/:\\]{2,}):(.*)", url)
    if not match:
        path = os.path.realpath(os.path.join(base, os.path.expanduser(url.removeprefix("file://"))))
        return path.replace(os.sep, "/").removesuffix(".git").rstrip("/")
    host = re.sub(r"^(?:www|ssh|altssh)\.", "", match[1].lower())
    # Azure DevOps and Bitbucket Server add a step to one of the two spellings.
    path = re.sub(r"^(?:v3|scm)/|_git/|[?#].*", "", match[2].lower().strip("/"))
    return f"{host}/{path.removesuffix('.git')}"


def _locate(root: str) -> tuple[str, str]:
    """The folder with the checkout's git config, and its main work tree."""
    marker = os.path.join(root, ".git")
    if os.path.isdir(marker):
        return marker, root
    git_dir = _follow(marker, "gitdir:") or marker
    common = _follow(os.path.join(git_dir, "commondir"))
    # Anyone can write a .git file that points at another checkout. Only git writes the pointer back.
    if (
        common
        and os.path.dirname(git_dir) == os.path.join(common, "worktrees")
        and _follow(os.path.join(git_dir, "gitdir")) == marker
    ):
        return common, os.path.dirname(common) if os.path.basename(common) == ".git" else common
    return git_dir, root


def _follow(pointer_file: str, prefix: str = "") -> str | None:
    with suppress(OSError, ValueError), open(pointer_file, "rb") as file:
        target = os.fsdecode(file.read(4096)).removeprefix(prefix).strip()
        return os.path.realpath(os.path.join(os.path.dirname(pointer_file), target))
    return None


def _read_remotes(content: bytes, root: str) -> list[Any]:
    import io

    from dulwich.config import ConfigFile

    try:
        config = ConfigFile.from_file(io.BytesIO(content), expand_includes=False)
    except ValueError:
        raise GitbrainError(
            "bad-git-config",
            f"The git config of {root} cannot be read.",
            "Run `git remote -v` there to see why.",
        ) from None
    sections = [section for section in config.sections() if section[0].lower() == b"remote" and len(section) == 2]
    sections.sort(key=lambda section: section[1] != b"origin")
    urls = [
        normalise_remote(os.fsdecode(url), root) for section in sections for url in config.get_multivar(section, "url")
    ]
    return [[digest(url) for url in dict.fromkeys(urls)], urls[0].rpartition("/")[2] if urls else ""]
