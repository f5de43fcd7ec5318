"""What a directory's git checkout says about who it is. Reads files; runs nothing."""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError
from gitbrain.base.text import digest
from gitbrain.home.home import Home


class Checkout(NamedTuple):
    root: str
    main_root: str
    """The main work tree, if this is a linked one."""
    git_dir: str
    """Where its HEAD is."""
    common_dir: str
    """Where the repository's config and objects are."""
    origins: list[str]
    """Hashes of the spellings of the first remote's URL: with git's insteadOf rules, and without."""
    remotes: list[str]
    """The same for all its remotes."""
    name: str
    """What the remote, or else the folder, is called."""
    around: "Checkout | None" = None
    """The checkout that this one is a submodule of."""

    @property
    def is_broken(self) -> bool:
        """Its .git file leads nowhere, as when a work tree's repository has been moved."""
        return not os.path.isdir(self.git_dir)

    @property
    def separate_git_dir(self) -> str | None:
        """For the main work tree of a repository that lies elsewhere: all that its linked work trees know it by."""
        if self.git_dir != self.common_dir or _main_root_of(self.git_dir) != self.git_dir or self.is_broken:
            return None
        config = durable.read_bytes(os.path.join(self.git_dir, "config")) or b""
        return None if re.search(rb"(?im)^\s*(?:bare\s*=\s*true|worktree\s*=)", config) else self.git_dir


def ancestors(directory: str) -> list[str]:
    found = [directory]
    while (parent := os.path.dirname(found[-1])) != found[-1]:
        found.append(parent)
    return found


def real_path(path: str) -> str:
    """With links followed, and spelled as it is on disk where the file system ignores case."""
    spelled = ""
    for step in reversed(ancestors(os.path.realpath(path))):
        name = os.path.basename(step)
        if name != name.swapcase() and os.path.lexists(os.path.join(spelled, name.swapcase())):
            with suppress(OSError):
                names = os.listdir(spelled)
                name = name if name in names else next((n for n in names if n.casefold() == name.casefold()), name)
        spelled = os.path.join(spelled, name) if spelled else step
    return spelled


def find_checkout(home: Home, directory: str) -> Checkout | None:
    root = next((path for path in ancestors(directory) if os.path.lexists(os.path.join(path, ".git"))), None)
    if root is None:
        return None
    git_dir, common_dir, main_root = _locate(root)
    config_path = os.path.join(common_dir, "config")
    content = durable.read_bytes(config_path) or b""
    origins, remotes, name = [], [], ""
    if b"[remote" in content.lower() or b"[include" in content.lower():
        inputs = b"\0".join([content, *(durable.read_bytes(path) or b"" for path in _user_configs())])
        origins, remotes, name = home.parsed.get(config_path, inputs, lambda _: _read_remotes(config_path, main_root))
    around = _superproject(home, root)
    if around and main_root == root:
        main_root = os.path.join(around.main_root, os.path.relpath(root, around.root))
    name = name or os.path.basename(main_root).removesuffix(".git")
    return Checkout(root, main_root, git_dir, common_dir, origins, remotes, name, around)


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


def _locate(root: str) -> tuple[str, str, str]:
    """The checkout's own git folder, its repository's, and its main work tree."""
    marker = os.path.join(root, ".git")
    if os.path.isdir(marker):
        return marker, marker, root
    git_dir = _follow(marker, "gitdir:") or marker
    common = _follow(os.path.join(git_dir, "commondir"))
    if common and os.path.dirname(git_dir) == os.path.join(common, "worktrees"):
        # Anyone can write a .git file that points at another checkout. Only git writes the pointer back, which
        # leads nowhere once the work tree has been moved.
        back = _follow(os.path.join(git_dir, "gitdir"))
        if back and (back == marker or not os.path.lexists(back)):
            return git_dir, common, _main_root_of(common)
    return git_dir, git_dir, root


def _main_root_of(common_dir: str) -> str:
    """The folder around a repository's .git, or around a bare one that a .git file there points at."""
    parent = os.path.dirname(common_dir)
    is_its = os.path.basename(common_dir) == ".git" or _follow(os.path.join(parent, ".git"), "gitdir:") == common_dir
    return parent if is_its else common_dir


def _superproject(home: Home, root: str) -> Checkout | None:
    """The checkout around this one, if its .gitmodules names this path and its git has set that submodule up."""
    outer = next((path for path in ancestors(root)[1:] if os.path.lexists(os.path.join(path, ".git"))), None)
    listing = outer and durable.read_bytes(os.path.join(outer, ".gitmodules"))
    if not outer or not listing:
        return None
    names = home.parsed.get(os.path.join(outer, ".gitmodules"), listing, _read_submodules)
    name = names.get(os.path.relpath(root, outer).replace(os.sep, "/"))
    around = find_checkout(home, outer) if name else None
    config = around and durable.read_bytes(os.path.join(around.common_dir, "config"))
    return around if config and os.fsencode(f'[submodule "{name}"]') in config else None


def _follow(pointer_file: str, prefix: str = "") -> str | None:
    with suppress(OSError, ValueError), open(pointer_file, "rb") as file:
        target = os.fsdecode(file.read(4096)).removeprefix(prefix).strip()
        return os.path.realpath(os.path.join(os.path.dirname(pointer_file), target))
    return None


def _user_configs() -> list[str]:
    """The files where a user keeps insteadOf rules."""
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    paths = [chosen] if chosen else [os.path.expanduser("~/.gitconfig"), os.path.join(folder, "git", "config")]
    return [path for path in paths if os.access(path, os.R_OK)]


def _read_submodules(content: bytes) -> dict[str, str]:
    """Each one's name, by its path."""
    import io

    from dulwich.config import ConfigFile, parse_submodules

    with suppress(ValueError):
        found = parse_submodules(ConfigFile.from_file(io.BytesIO(content), expand_includes=False))
        return {os.fsdecode(path): os.fsdecode(name) for path, _, name in found}
    return {}


def _read_remotes(config_path: str, root: str) -> list[Any]:
    from dulwich.config import ConfigFile, StackedConfig, apply_instead_of

    try:
        config = ConfigFile.from_path(config_path)
    except ValueError:
        hint = "Run `git remote -v` there to see why."
        raise GitbrainError("bad-git-config", f"The git config of {root} cannot be read.", hint) from None
    configs = [config]
    with suppress(ValueError, OSError):
        configs += StackedConfig.default_backends()

    def spellings(url: str) -> list[str]:
        rewritten = (apply_instead_of(one, url) for one in configs)
        typed, used = (normalise_remote(one, root) for one in (url, next((u for u in rewritten if u != url), url)))
        # A real host's name comes first, since a mirror differs between machines. A shorthand such as gh: is none.
        return list(dict.fromkeys([typed, used] if "." in typed.partition("/")[0] else [used, typed]))

    sections = [section for section in config.sections() if section[0].lower() == b"remote" and len(section) == 2]
    sections.sort(key=lambda section: section[1] != b"origin")
    urls = [spellings(os.fsdecode(url)) for section in sections for url in config.get_multivar(section, "url")]
    if not urls:
        return [[], [], ""]
    every = dict.fromkeys(digest(spelling) for url in urls for spelling in url)
    return [list(map(digest, urls[0])), list(every), urls[0][0].rpartition("/")[2]]
