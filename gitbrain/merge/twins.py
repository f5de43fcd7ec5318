"""Two files whose names differ only in case or Unicode form are one file on macOS and Windows, so one is renamed."""

from collections.abc import Iterable

from gitbrain.base.errors import counted
from gitbrain.base.system import name_key
from gitbrain.git.objects import Git


def parted(git: Git, commit: str, known: Iterable[str | None], author: str) -> str:
    """The commit, or one on top of it that renames the twins in the folders where it differs from any `known` one."""
    tree = git.tree_of(commit)
    differing = (git.differences(other and git.tree_of(other), tree) for other in known)
    folders = {path.rpartition("/")[0] for paths in differing for path, (_, blob) in paths if blob}
    changes: dict[str, str | None] = {}
    taken: set[str] = set()
    for folder in sorted(folders):
        for name in git.listing(str(git.tree_in(tree, folder))):
            path = f"{folder}/{name}".lstrip("/")
            if name_key(path) in taken and (blob := git.blob_in(tree, path)):
                stem, dot, extension = path.rpartition(".") if "." in name else (path, "", "")
                changes |= {path: None, f"{stem}-{blob[:6]}{dot}{extension}": blob}
            taken.add(name_key(path))
    subject = f"rename [brain] {counted(len(changes) // 2, 'file')} whose name another has but for case\n"
    return git.commit(commit, changes, subject, author) if changes else commit
