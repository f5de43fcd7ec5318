"""What a push would let a remote's readers see, beyond what the user expects."""

from collections.abc import Callable

from gitbrain.base.errors import Refused
from gitbrain.base.text import digest
from gitbrain.git.objects import Git
from gitbrain.git.program import new_files
from gitbrain.home.brain import Brain
from gitbrain.home.index import Project
from gitbrain.merge import ancestors
from gitbrain.merge.snapshot import Snapshot
from gitbrain.projects import claims
from gitbrain.projects.checkout import normalise_remote
from gitbrain.projects.registry import Registry
from gitbrain.records import layout
from gitbrain.sync.remotes import shown


def unagreed(brain: Brain, url: str, known: str | None, tip: str) -> list[Project]:
    """The private projects that this push would send, and that the user has not yet agreed to send to this remote."""
    remote = _key(brain, url)
    entries = brain.read_index().projects if brain.is_shared else []
    private = [entry for entry in entries if remote not in entry.sent_to and _is_private(brain, entry)]
    if not private:
        return []
    sent = {layout.area_folder(path) for path in new_files(brain.git_dir, known, tip)}
    with Git(brain.git_dir) as git:
        there = Snapshot.of(git, known).index

    def is_sent(entry: Project) -> bool:
        is_introduced = not entry.away and there.project(entry.id) is None
        return is_introduced or any(f"projects/{name}" in sent for name in (entry.name, *entry.former))

    return list(filter(is_sent, private))


def require_agreement(
    brain: Brain, url: str, projects: list[Project], confirm: Callable[[str, str], None] | None
) -> None:
    """Ask about each, and note the answer in the index, so that no machine asks again."""
    if confirm is None:
        raise Refused(
            "private-waiting",
            f"Pushing would send a private project to {shown(url)}, so nothing was sent.",
            "Run `gitbrain sync` at a terminal to see which, and to agree. It asks once for each project and remote.",
        )
    for project in projects:
        name = project.former[-1] if project.away and project.former else project.name
        confirm(
            f"Project {name} is private. Anyone who can read {shown(url)} could read all that it has stored in the "
            "shared brain, and all that it will store there. Only a purge takes it out of that history.",
            name,
        )
        with brain.home.names_lock():
            present = brain.read_index().project(project.id) or project
            claims.save(brain, present._replace(sent_to=[*present.sent_to, _key(brain, url)]), "agree")


def only_in_history(brain: Brain) -> int:
    """How many records were deleted, undone or moved out, and would be sent all the same."""
    with Git(brain.git_dir) as git:
        present = [(path, blob) for path, _, blob in git.files(git.head) if layout.kind_at(path)]
    names, blobs = {ancestors.name_of(path) for path, _ in present}, {blob for _, blob in present}
    past = ancestors.past(brain.git_dir, ["HEAD"])
    renamed = {ancestors.name_of(path) for path, blob in past if blob in blobs}
    return len({ancestors.name_of(path) for path, _ in past} - names - renamed)


def _key(brain: Brain, url: str) -> str:
    return digest(normalise_remote(url, brain.path))


def _is_private(brain: Brain, entry: Project) -> bool:
    """The entry that an absorbed project leaves behind is always marked private, so its absorber decides."""
    if not (entry.private and entry.away):
        return entry.private
    absorbers = (member.project for member in Registry(brain.context).members if entry.id in member.project.absorbed)
    return next((absorber.private for absorber in absorbers), True)
