"""Take the user's own words, traits and secrets out of commits that a team has yet to get.

As with a purge, the result depends on nothing but the commits, so two machines with one history arrive at the same.
"""

from collections.abc import Container, Iterable

from gitbrain.git.objects import Git
from gitbrain.records import layout


def files(git: Git, tree: str | None) -> dict[str, str]:
    """The blob of each personal file in a tree, by its path."""
    projects = git.tree_in(tree, "projects")
    folders = (
        (f"projects/{name}/{kind}" for name in git.listing(projects) for kind in layout.PERSONAL) if projects else ()
    )
    return {path: blob for folder in folders for path, (_, blob) in git.differences(None, tree, folder) if blob}


def without(git: Git, tip: str, commits: Iterable[str], sent: Container[str]) -> str:
    """Rewrite these commits, given parents first, and return what `tip` becomes. The blobs that were `sent` stay."""
    became: dict[str, str] = {}
    for sha in commits:
        commit, tree = git.read_commit(sha), git.tree_of(sha)
        parents = list(dict.fromkeys(became.get(parent, parent) for parent in git.parents(sha)))
        before = git.tree_of(parents[0]) if parents else None
        # Where the team has an earlier version of a file, that one stands.
        if edits := {path: git.blob_in(before, path) for path, blob in files(git, tree).items() if blob not in sent}:
            tree = git.build_tree(tree, edits)
        # Such a commit's subject quotes the record.
        was_only_personal = len(parents) == 1 and tree == before and git.tree_of(sha) != _first_tree(git, sha)
        became[sha] = parents[0] if was_only_personal else git.amended(sha, tree, parents, commit.message)
    return became.get(tip, tip)


def _first_tree(git: Git, sha: str) -> str:
    return git.tree_of(git.parents(sha)[0])
