"""Bring in what other machines go on adding to a project that was absorbed here.

Its brain is set aside with its remote, and still syncs. That remote is never told of the move: a team may use it.
"""

from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.git.objects import Git
from gitbrain.home.brain import Brain, set_aside_brains
from gitbrain.moves import joins, move
from gitbrain.projects.registry import Member
from gitbrain.store import unwalled
from gitbrain.store.transaction import transaction


def feeders(brain: Brain) -> list[tuple[Brain, str]]:
    """The set-aside brains that this brain's projects absorbed, each with its absorber's id."""
    owners = {id: project.id for project in brain.read_index().projects if not project.away for id in project.absorbed}
    marked = (
        aside for aside in set_aside_brains(brain.context) if owners and aside.has_remote and move.collected(aside)
    )
    return [(aside, owners[p.id]) for aside in marked for p in aside.read_index().projects if p.id in owners]


def collect(aside: Brain, brain: Brain, absorber_id: str) -> None:
    """Copy the set-aside brain's new changes to its absorber. Progress is saved last, so a kill only repeats work."""
    noted = move.collected(aside)
    if not noted or noted.head == aside.head or not aside.read_index().projects:
        return
    source = aside.areas()[0]
    with Git(aside.git_dir) as git:
        now = move.blobs_of(git, source)
    changed = {path for path, _ in now.items() ^ noted.blobs.items()}
    with transaction(brain) as opened:
        absorber = brain.read_index().project(absorber_id)
        if absorber is None or absorber.away:
            raise GitbrainError("changed-meanwhile", "The project has just been moved.", "Sync again.")
        if aside.read_index().projects[0].private and not (noted.private or absorber.private):
            message = "Another machine has since made it private, so what it adds is not collected."
            raise Refused("private-project", message, "")
        target = Member(brain, absorber).area
        in_common = {path: noted.blobs[path] for path in changed & noted.blobs.keys()}
        joins.plan(source, target, sorted(changed & now.keys()), in_common).stage(opened)
        opened.commit("follow", target.label, f"records from {source.label}")
    unwalled.look_again(target)
    move.note_collected(source)
