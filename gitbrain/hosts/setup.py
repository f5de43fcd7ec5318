"""Make existing repositories projects, with what their hosts already remember."""

import os
from typing import Any, NamedTuple

from gitbrain.home.context import Context
from gitbrain.home.home import Home
from gitbrain.importers import known
from gitbrain.importers.admission import import_memories
from gitbrain.importers.reader import Reader
from gitbrain.moves import recovery
from gitbrain.projects import claims
from gitbrain.projects.places.checkout import find_checkout
from gitbrain.projects.view import View
from gitbrain.sharing import moves, profile

OWN, SHARED, PRIVATE = "own", "shared", "private"


class Repository(NamedTuple):
    directory: str
    name: str
    standing: str | None
    """None where it is no project yet."""
    sources: list[str]


def directories(home: Home, given: str) -> list[str]:
    """The directories to set up: the checkouts in a folder such as ~/code, or else the path itself."""
    path = os.path.realpath(given)
    if not os.path.isdir(path) or find_checkout(home, path):
        return [path]
    children = (os.path.join(path, name) for name in sorted(os.listdir(path)) if not name.startswith("."))
    return [child for child in children if os.path.isdir(os.path.join(child, ".git"))] or [path]


def survey(context: Context, directory: str) -> Repository:
    view = View(context, directory)
    recovery.catch_up(view)
    member, root = view.member, view.resolution.place.directory
    standing = member and (PRIVATE if member.project.private else SHARED if member.brain.is_shared else OWN)
    checkout = find_checkout(context.home, root)
    memory = known.claudes_memory(root, checkout.main_root if checkout else root, context.caller.folder_of("claude"))
    sources = [*Reader(view, None, to_global=False).knowledge_in(root), *filter(None, [memory])]
    return Repository(root, view.name or view.resolution.site.default_name, standing, sources)


def set_up(context: Context, repository: Repository, standing: str, *, with_import: bool) -> dict[str, Any]:
    """A private project stays private: only `private --off` undoes that."""
    view = View(context, repository.directory)
    if repository.standing is None:
        claims.init(context, view.directory, None, exact=False, shared=standing == SHARED, private=standing == PRIVATE)
    elif standing == PRIVATE:
        profile.set_private(view, True)
    elif repository.standing == PRIVATE:
        context.warn(f"{view.name} stays private. Only `gitbrain private --off` there changes that.")
    elif repository.standing != standing:
        moves.share(view, off=standing == OWN, apply=True)
    view.look_again()
    result = {"project": view.name, "standing": survey(context, view.directory).standing, "import": None}
    if not (with_import and repository.sources):
        return result
    reader = Reader(view, None, to_global=False)
    reader.read_folder(repository.directory, list(filter(os.path.isfile, repository.sources)))
    for folder in filter(os.path.isdir, repository.sources):
        reader.read_path(folder)
    return result | {"import": import_memories(view, reader.batch) | reader.report}
