"""Find the git checkout around a directory, with its remotes.

Every command does this, so it reads git's files itself. Git is run only when a config with conditional includes
has changed.
"""

import os
import re
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError
from gitbrain.base.system import ancestors
from gitbrain.base.text import digest
from gitbrain.home.home import Home

_INCLUDE_SECTION = rb'(?ims)^[ \t]*\[include(?:if[ \t]+"[^\n]*?")?\](.*?)(?=^[ \t]*\[|\Z)'
_PATH_VALUE = rb'(?im)^[ \t]*path[ \t]*=((?:"[^"\n]*"|[^"#;\n])*)'
_MOST_CONFIG_FILES = 100

_Rewrite = tuple[str, str]
"""An insteadOf rule: how a URL starts, and what replaces that."""


class Checkout(NamedTuple):
    root: str
    main_root: str
    """The root of the main work tree. It differs from `root` in a linked work tree."""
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
        """Set for a checkout made with --separate-git-dir. Its linked work trees know only this path, not its root."""
        if self.git_dir != self.common_dir or _main_root_of(self.git_dir) != self.git_dir or self.is_broken:
            return None
        config = durable.read_bytes(os.path.join(self.git_dir, "config")) or b""
        return None if re.search(rb"(?im)^\s*(?:bare\s*=\s*true|worktree\s*=)", config) else self.git_dir


class _GitFailed(Exception):
    """Git is not installed, or could not list its config."""


def find_checkout(home: Home, directory: str) -> Checkout | None:
    root = next((path for path in ancestors(directory) if os.path.lexists(os.path.join(path, ".git"))), None)
    if root is None:
        return None
    git_dir, common_dir, main_root = _locate(root)
    origins, remotes, name = _remotes(home, root, git_dir, common_dir, main_root)
    around = _superproject(home, root)
    if around and main_root == root:
        main_root = os.path.join(around.main_root, os.path.relpath(root, around.root))
    name = name or os.path.basename(main_root).removesuffix(".git")
    return Checkout(root, main_root, git_dir, common_dir, origins, remotes, name, around)


def ask_git(folder: str, *arguments: str, timeout: float | None = None) -> str | None:
    """Few commands need to, so the code that runs git is loaded only then."""
    from gitbrain.git.program import ask

    return ask(folder, *arguments, timeout=timeout)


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
        # A .git file can point at anyone's repository, so that repository must point back here. A pointer that
        # leads nowhere is accepted too: that is what moving the work tree leaves.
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


def _remotes(home: Home, root: str, git_dir: str, common_dir: str, main_root: str) -> Any:
    """What `_read_remotes` finds, from the cache unless a file that it depends on has changed."""
    config_path = os.path.join(common_dir, "config")
    content = (durable.read_bytes(config_path) or b"").lower()
    if b"[remote" not in content and b"[include" not in content:
        return [[], [], ""]
    files = _with_includes([config_path, os.path.join(git_dir, "config.worktree"), *_user_configs()])
    inputs = b"\0".join(os.fsencode(path) + b"\0" + text for path, text in files.items())
    is_conditional = b"[includeif" in inputs.lower()
    if b"onbranch:" in inputs:
        for name in ("HEAD", "reftable/tables.list"):
            inputs += durable.read_bytes(os.path.join(git_dir, name)) or b""

    def read(_: bytes) -> list[Any]:
        return _read_remotes(config_path, main_root, _rewrites_from_git(root) if is_conditional else None)

    try:
        # One entry for each work tree, since a condition may hold in one and not in another.
        return home.parsed.get(os.path.join(git_dir, "config"), inputs, read)
    except _GitFailed:
        # Not cached, since the next command may be able to run git.
        return _read_remotes(config_path, main_root, None)


def _user_configs() -> list[str]:
    """The config files that apply to all of a user's repositories."""
    folder = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    chosen = os.environ.get("GIT_CONFIG_GLOBAL")
    paths = [chosen] if chosen else [os.path.expanduser("~/.gitconfig"), os.path.join(folder, "git", "config")]
    if "GIT_CONFIG_NOSYSTEM" not in os.environ:
        paths.append(os.environ.get("GIT_CONFIG_SYSTEM", "/etc/gitconfig"))
    return paths


def _with_includes(paths: list[str]) -> dict[str, bytes]:
    """The contents of these config files and of all that they include, whether or not the condition holds."""
    files: dict[str, bytes] = {}
    pending = list(paths)
    while pending and len(files) < _MOST_CONFIG_FILES:
        path = pending.pop(0)
        if path not in files and os.path.isfile(path) and os.access(path, os.R_OK):
            files[path] = durable.read_bytes(path) or b""
            pending += (os.path.join(os.path.dirname(path), name) for name in _included_paths(files[path]))
    return files


def _included_paths(config: bytes) -> list[str]:
    """The paths that a git config includes. Found by pattern, since importing the parser would slow every command."""
    if b"[include" not in config.lower():
        return []
    values = (value for section in re.findall(_INCLUDE_SECTION, config) for value in re.findall(_PATH_VALUE, section))
    unquoted = (value.strip().replace(b'"', b"").replace(b"\\\\", b"\\") for value in values)
    return [os.path.expanduser(os.fsdecode(value)) for value in unquoted]


def _rewrites_from_git(root: str) -> list[_Rewrite]:
    """The insteadOf rules as git itself lists them, since only git evaluates every kind of includeIf condition."""
    listing = ask_git(root, "config", "--list", "--show-scope", "-z")
    if listing is None:
        raise _GitFailed
    fields = listing.split("\0")
    # Settings from `git -c` or the environment hold for this command only, and must not be cached.
    settings = (setting for scope, setting in zip(fields[::2], fields[1::2], strict=False) if scope != "command")
    rules = (re.fullmatch(r"url\.(.*)\.insteadof\n(.*)", setting) for setting in settings)
    return [(rule[2], rule[1]) for rule in rules if rule]


def _rewritten(url: str, rewrites: list[_Rewrite]) -> str:
    """As in git, the rule that matches the most of the URL wins."""
    matching = (rule for rule in rewrites if url.startswith(rule[0]))
    start, replacement = max(matching, key=lambda rule: len(rule[0]), default=("", ""))
    return replacement + url.removeprefix(start)


def _read_submodules(content: bytes) -> dict[str, str]:
    """Each submodule's name, by its path."""
    import io

    from dulwich.config import ConfigFile, parse_submodules

    with suppress(ValueError):
        found = parse_submodules(ConfigFile.from_file(io.BytesIO(content), expand_includes=False))
        return {os.fsdecode(path): os.fsdecode(name) for path, _, name in found}
    return {}


def _read_remotes(config_path: str, root: str, rewrites: list[_Rewrite] | None) -> list[Any]:
    """A checkout's origins, remotes and name. Without `rewrites`, it uses those that no condition governs."""
    from dulwich.config import ConfigFile, StackedConfig, iter_instead_of

    try:
        config = ConfigFile.from_path(config_path)
    except ValueError:
        hint = "Run `git remote -v` there to see why."
        raise GitbrainError("bad-git-config", f"The git config of {root} cannot be read.", hint) from None
    if rewrites is None:
        rewrites = list(iter_instead_of(config))
        with suppress(ValueError, OSError):
            rewrites += (rule for backend in StackedConfig.default_backends() for rule in iter_instead_of(backend))

    def spellings(url: str) -> list[str]:
        typed, used = normalise_remote(url, root), normalise_remote(_rewritten(url, rewrites), root)
        # The first spelling gives the project its id, so it must be the same on every machine. That is the typed
        # one if it names a real host (the rule may lead to a local mirror), but not if it is a shorthand like gh:.
        return list(dict.fromkeys([typed, used] if "." in typed.partition("/")[0] else [used, typed]))

    sections = [section for section in config.sections() if section[0].lower() == b"remote" and len(section) == 2]
    sections.sort(key=lambda section: section[1] != b"origin")
    urls = [spellings(os.fsdecode(url)) for section in sections for url in config.get_multivar(section, "url")]
    if not urls:
        return [[], [], ""]
    every = dict.fromkeys(digest(spelling) for url in urls for spelling in url)
    return [list(map(digest, urls[0])), list(every), urls[0][0].rpartition("/")[2]]
