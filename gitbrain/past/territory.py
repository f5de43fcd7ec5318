"""Which recorded directories and files are this project's."""

import os
from functools import cache

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError
from gitbrain.base.system import ancestors, real_path
from gitbrain.projects.places.site import is_ignored, path_key
from gitbrain.projects.view import View


class Territory:
    def __init__(self, view: View) -> None:
        self._view, self._place = view, view.resolution.place
        self._keys = {self._place.key, *map(path_key, self._work_trees()), *(view.member.claims if view.member else ())}
        others = (member for member in view.resolution.registry.members if member != view.member)
        self._keys_of_others = {claim for member in others for claim in member.claims} - self._keys
        self.root_of, self.is_barred = cache(self._root_of), cache(self._is_barred)

    def file_in(self, root: str, path: str) -> str | None:
        """The path from the root of its work tree, if it is the project's."""
        if not path.isprintable():
            return None
        folder, name = os.path.split(os.path.normpath(os.path.join(root, path)))
        if self.is_barred(folder) or not (its_root := self.root_of(folder)):
            return None
        inside = os.path.relpath(os.path.join(os.path.realpath(folder), name), its_root).replace(os.sep, "/")
        return None if inside.startswith(".git/") else inside

    def _root_of(self, directory: str) -> str | None:
        """The root of the project's work tree that a directory resolves to. It may have been removed since."""
        if "\0" in directory or not os.path.isabs(directory):
            return None
        directory = real_path(directory)
        # Most transcripts are far from this project, and need no resolving.
        if self._keys.isdisjoint(map(path_key, ancestors(directory))) or self.is_barred(directory):
            return None
        present = next(path for path in ancestors(directory) if os.path.isdir(path))
        if present == self._place.directory:
            return present
        try:
            there = self._view.at(present).resolution
        except GitbrainError:
            return None
        is_ours = there.member == self._view.member and (there.member or there.place.key == self._place.key)
        return there.place.directory if is_ours else None

    def _is_barred(self, directory: str) -> bool:
        """True if it is ignored, or lies in another project, which may have been removed from inside this one."""
        key, parent = path_key(directory), os.path.dirname(directory)
        if is_ignored(self._view.home, directory):
            return True
        if key in self._keys or parent == directory:
            return False
        return key in self._keys_of_others or self.is_barred(parent)

    def _work_trees(self) -> list[str]:
        if (checkout := self._place.checkout) is None:
            return [self._place.directory]
        folder = os.path.join(checkout.common_dir, "worktrees")
        links = (os.path.join(folder, name, "gitdir") for name in durable.names_in(folder))
        markers = (
            os.path.join(os.path.dirname(link), os.fsdecode(durable.read_bytes(link) or b"").strip()) for link in links
        )
        roots = [checkout.root, checkout.main_root, *map(os.path.dirname, markers)]
        inside = os.path.relpath(self._place.directory, checkout.root)
        return [os.path.realpath(os.path.join(root, inside)) for root in roots]
