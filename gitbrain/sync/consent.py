"""Another machine's purge hides what it names here, and erases it only once a person has agreed."""

import json
from collections.abc import Callable

from gitbrain.base.errors import Refused
from gitbrain.git.objects import Git, incomplete_clone, is_partial
from gitbrain.home.brain import AWAITING, Brain
from gitbrain.home.index import is_valid_id
from gitbrain.projects.places import sightings
from gitbrain.records.kind import GLOBAL
from gitbrain.records.record import derived_id
from gitbrain.store import unwalled


class Waiting(Refused):
    """A purge from another machine needs a person."""


def with_copies(tombstones: set[str]) -> set[str]:
    """Add tombstones for published copies. A copy's id derives from its original's, so it need not be here."""
    pairs = (stone.partition("/") for stone in tombstones)
    return tombstones | {f"{GLOBAL}/{derived_id(key, id)}" for key, _, id in pairs if id and is_valid_id(key)}


def require_consent(brain: Brain, tombstones: set[str]) -> None:
    """Hide what a remote's tombstones name, and go on only if a person has agreed to lose it."""
    listed = json.dumps(sorted(tombstones))
    if brain.mark(AWAITING) != listed:
        brain.set_mark(AWAITING, listed)
        drop_caches(brain, tombstones)
    if not with_copies(brain.context.agreed_to_purge) >= tombstones:
        raise Waiting(
            "purge-waiting",
            "Another machine purged records. They are hidden here, and sync waits: erasing cannot be undone.",
            "Run `gitbrain sync` at a terminal to see which, and to confirm.",
        )
    require_purgeable(brain)


def ask_consent(brain: Brain, confirm: Callable[[str, str], None]) -> None:
    """Call with no write lock held, since a person may take their time."""
    tombstones = brain.awaited
    # Do not list the ids that `with_copies` added, since those copies may never have existed.
    inferred = {copy for stone in tombstones for copy in with_copies({stone}) - {stone}}
    named = sorted({stone.partition("/")[2] for stone in tombstones - inferred if "/" in stone})
    named += (f"all of project {project.name}" for project in brain.read_index().projects if project.id in tombstones)
    consequence = f"This removes them here too, from all history. Until then their files are in {brain.path}."
    confirm(f"Another machine purged {', '.join(named)}. {consequence}", "purge")
    brain.context.agreed_to_purge |= tombstones


def stop_waiting(brain: Brain) -> None:
    if (listed := brain.mark(AWAITING)) and brain.awaited <= brain.read_index().purged:
        brain.clear_mark(AWAITING)
        drop_caches(brain, set(json.loads(listed)))


def drop_caches(brain: Brain, tombstones: set[str]) -> None:
    """Delete the affected caches' files, since SQLite would keep removed rows in its free pages."""
    keys = {stone.partition("/")[0] for stone in tombstones}
    is_project = any("/" not in stone for stone in tombstones)
    for key in keys:
        # Named by key, since the area itself may be gone.
        for name in (key, f"notes-{key}") if key in tombstones else (key,):
            unwalled.erase(brain.global_area()._replace(key=name))
        if key in tombstones:
            sightings.forget(brain, key)
    for area in brain.areas():
        if is_project and not area.is_project:
            unwalled.erase(area)
    if is_project:
        brain.home.parsed.forget()


def require_purgeable(brain: Brain) -> None:
    with Git(brain.git_dir) as git:
        if git.boundary or is_partial(brain.git_dir):
            raise incomplete_clone()
        if others := [ref for ref in git.ref_names() if ref != git.branch and not ref.startswith("refs/remotes/")]:
            message = f"The brain's {others[0]} would keep the old history, so nothing was purged."
            raise Refused("other-refs", message, f'Delete it first: git -C "{brain.path}" update-ref -d {others[0]}')
