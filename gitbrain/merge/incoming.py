"""What must hold of a remote's commit before anything of it is written."""

import re
import stat

from gitbrain.base.errors import Refused
from gitbrain.git.objects import Git
from gitbrain.git.program import output
from gitbrain.merge.snapshot import Snapshot
from gitbrain.records import layout

_UNSAFE_NAME = r"(?i)|\.\.?|\.git[. ]*|git~1|.*[\\:\x00-\x1f].*"
_IGNORED_BY_MACOS = "[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]"
_STARTER_FILE = r"(?i)readme.*|licen[cs]e.*|\.gitignore|\.gitattributes"


def check_paths(git: Git, known: str | None, arriving: str) -> None:
    """Refuse if the `arriving` tree adds to the `known` tree an unsafe path, a symbolic link or a submodule."""
    for path, _, new in git.entry_differences(known, arriving):
        names = re.sub(_IGNORED_BY_MACOS, "", path).split("/")
        if new and any(re.fullmatch(_UNSAFE_NAME, name, re.DOTALL) for name in names):
            what = "a path that could lead out of the brain"
        elif new and not stat.S_ISREG(new[0]):
            what = "a symbolic link" if stat.S_ISLNK(new[0]) else "a submodule"
        else:
            continue
        hint = "Remove it there with git (`git ls-tree -r HEAD` lists every path), then sync again."
        raise Refused("unsafe-remote", f"The remote holds {what}. Nothing was merged.", hint)


def check(ours: Snapshot, theirs: Snapshot, *, is_related: bool) -> None:
    """Refuse unsafe paths, a newer format, and a repository that is not this brain."""
    assert theirs.tree
    check_paths(ours.git, ours.tree, theirs.tree)
    removal = "gitbrain remote remove --shared" if ours.index.is_shared else "gitbrain remote remove"
    apart = f"Give each brain a repository of its own: `{removal}`."
    if theirs.blob_at(layout.INDEX_FILE) is None:
        if not is_related and not all(re.fullmatch(_STARTER_FILE, name) for name in ours.git.listing(theirs.tree)):
            raise wrong_remote("holds something other than a brain", apart)
        return
    mine, other = ours.index, theirs.index
    if mine.is_shared != other.is_shared:
        raise wrong_remote("holds a shared brain" if other.is_shared else "holds one project's own brain", apart)
    known = {id for project in mine.projects for id in project.ids} | mine.purged
    for project in () if mine.is_shared else other.projects:
        if project.id not in known:
            hint = "Run `gitbrain remote remove`."
            if any(project.name == own.name for own in mine.projects):
                hint += f" To have both here, run `gitbrain relabel {project.name}-2`, then `gitbrain clone URL`."
                hint += " If they are one project, `gitbrain absorb` then joins them."
            raise wrong_remote("holds the brain of a different project", hint)


def holds_code(git: Git, known: str | None, tip: str) -> bool:
    """True for a branch that is no brain, or a brain that another history with files of its own was merged into."""
    roots = output(git.git_dir, "rev-list", "--max-parents=0", tip, *([f"^{known}"] if known else []), "--").split()
    if all(_is_brain(git, root) for root in roots):
        return False
    names = git.listing(git.tree_of(tip)).keys() - {layout.INDEX_FILE, "projects"}
    return not _is_brain(git, tip) or not all(re.fullmatch(_STARTER_FILE, name) for name in names)


def _is_brain(git: Git, commit: str) -> bool:
    """Other tools have an index.yaml too."""
    blob = git.blob_at(commit, layout.INDEX_FILE)
    return bool(blob and re.search(rb"(?m)^format:", git.read_blob(blob)))


def wrong_remote(what: str, hint: str) -> Refused:
    return Refused("wrong-remote", f"The remote {what}. Nothing was merged or sent.", hint)
