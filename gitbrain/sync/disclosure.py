"""What a push would let a remote's readers see, beyond what the user expects."""

from collections.abc import Callable
from contextlib import suppress

from gitbrain.base.errors import GitbrainError, Refused
from gitbrain.base.text import digest
from gitbrain.git.objects import Git
from gitbrain.git.program import commits_between, new_files
from gitbrain.home.brain import FIRST_PUSH, MAIN, SEEN, Brain
from gitbrain.home.index import Project
from gitbrain.merge import ancestors, personal
from gitbrain.merge.snapshot import Snapshot
from gitbrain.projects import claims
from gitbrain.projects.places.checkout import normalise_remote
from gitbrain.projects.registry import Registry
from gitbrain.records import layout, recordfile
from gitbrain.store.transaction import Transaction
from gitbrain.sync.remotes import shown

_MOST_NAMED = 50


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


def keep_personal_here(opened: Transaction, theirs: str | None, *, dry_run: bool) -> str:
    """Take what is personal out of the commits that a team's remote lacks, and return HEAD. The files stay."""
    brain, git, head = opened.brain, opened.git, str(opened.head)
    if says_team(git, theirs) and not brain.is_shared:
        brain.note_team()
    if head == theirs or not brain.is_teams or not any(map(layout.is_personal, new_files(git.git_dir, theirs, head))):
        return head
    unsent = commits_between(git.git_dir, theirs, head)
    sent = {blob for path, blob in ancestors.past(git.git_dir, [theirs]) if layout.is_personal(path)} if theirs else ()
    tip = personal.without(git, head, unsent, sent)
    git.save()
    if not dry_run and tip != head:
        was_checked = brain.mark(SEEN) == head
        for note in personal_in_history(brain)[:1]:
            if brain.mark(FIRST_PUSH) is None:
                brain.tell_once(note)
            else:
                brain.set_mark(FIRST_PUSH, note)
        opened.advance(tip, keeping_personal=True)
        if was_checked:
            brain.set_mark(SEEN, tip)
    return tip


def says_team(git: Git, tip: str | None) -> bool:
    with suppress(GitbrainError):  # The merge says what is wrong with it.
        return any(project.team for project in Snapshot.of(git, tip).index.projects)
    return False


def personal_in_history(brain: Brain) -> list[str]:
    """Name the user's words, traits and secrets that are committed, and say what becomes of them. No text is quoted."""
    with Git(brain.git_dir) as git:

        def named(commits: list[str]) -> set[str]:
            held = ((path, blob) for path, blob in ancestors.past(git.git_dir, commits) if layout.is_personal(path))
            ids = ((layout.kind_at(path), recordfile.written_id(git.read_blob(blob))) for path, blob in held)
            return {f"{kind.noun} {id or 'written by hand'}" for kind, id in ids if kind}

        sent = named([tip]) if (tip := last_fetched(brain)) else set()
        unsent = named(["HEAD"]) - sent
    if brain.is_teams:
        fate = "They are taken out of it, and stay on this machine."
    else:
        fate = "They are sent too. To keep them on this machine, add the remote again with --team."
    # The mark has this note where they were taken out already.
    earlier = brain.mark(FIRST_PUSH)
    notes = [f"History held these of your own: {_listed(unsent)}. {fate}"] if unsent else [earlier] if earlier else []
    if sent:
        notes.append(f"The remote has these already: {_listed(sent)}. `gitbrain purge ID` erases one there too.")
    return notes


def unsent_ids(brain: Brain) -> list[str]:
    """The records that were added or changed here since the last exchange with the brain's first remote."""
    theirs = last_fetched(brain)
    with Git(brain.git_dir) as git:
        head = Snapshot.of(git, git.head)
        changed = git.differences(theirs and git.tree_of(theirs), head.tree)
        return [id for path, (_, blob) in changed if blob and (id := head.id_of(path, blob))]


def last_fetched(brain: Brain) -> str | None:
    return next((brain.ref(f"remotes/{name}/{MAIN}") for name in brain.remote_names), None)


def _listed(names: set[str]) -> str:
    more = f" and {len(names) - _MOST_NAMED} more" if len(names) > _MOST_NAMED else ""
    return ", ".join(sorted(names)[:_MOST_NAMED]) + more


def only_in_history(brain: Brain) -> int:
    """How many records were deleted, undone or moved out, and would be sent all the same."""
    with Git(brain.git_dir) as git:
        present = [(path, blob) for path, _, blob in git.files(git.head) if layout.kind_at(path)]
    names, blobs = {ancestors.name_of(path) for path, _ in present}, {blob for _, blob in present}
    past = ancestors.past(brain.git_dir, ["HEAD"])
    if brain.is_teams:
        past = [(path, blob) for path, blob in past if not layout.is_personal(path)]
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
