"""A team's brain: name it in the code's brain.json, and join it from a fresh clone.

Anyone may have written that file, so nothing is fetched until the user says `init --join`, and it cannot lead a
project that is here to another remote unless this checkout is that project.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.base.system import ancestors
from gitbrain.base.text import digest
from gitbrain.git.program import ask, new_files
from gitbrain.home.brain import FIRST_PUSH, TEAM_FILE, TRUSTED, Brain, all_brains
from gitbrain.home.context import Context
from gitbrain.home.index import Index, Project
from gitbrain.merge import incoming
from gitbrain.projects import claims, outside
from gitbrain.projects.places.checkout import normalise_remote
from gitbrain.projects.places.site import REQUEST_FILE, Place, Request, survey
from gitbrain.projects.registry import Registry
from gitbrain.projects.resolve import Resolution, has_remote_of, holders, joinable, owner
from gitbrain.projects.view import View
from gitbrain.projects.writer import settled_member
from gitbrain.records import layout
from gitbrain.store.transaction import transaction
from gitbrain.sync import clone, disclosure, exchange, remotes
from gitbrain.sync.remotes import Remote

_URL = r"(?:https?|ssh|git|file)://.+|[^/:]+:(?!:|//).+|[^:]+|[A-Za-z]:.+"
"""Git's other transports run a helper program, which a cloned file must not choose."""


class Added(NamedTuple):
    name: str
    file: str | None = None
    """The brain.json that names it."""
    notes: tuple[str, ...] = ()


class Joined(NamedTuple):
    found: Resolution
    outcome: exchange.Outcome | None = None
    """None where there was nothing to fetch."""
    has_unsent: bool = False


def remote_meant(view: View, url: str, branch: str | None) -> Remote:
    """With a branch, the name of one of the checkout's remotes stands for its URL."""
    is_name = branch and re.fullmatch(r"\w[\w.-]*", url) and not os.path.exists(os.path.join(view.directory, url))
    named = ask(view.directory, "config", f"remote.{url}.url") if is_name else None
    return remotes.checked(view.resolution.place.directory if named else view.directory, named or url, branch)


def add_remote(view: View, remote: Remote, *, also: bool, for_team: bool, trust: bool | None) -> Added:
    """Give the project's own brain a remote. Nothing is sent."""
    _require_no_code(view.resolution.place, remote, for_team)
    brain = remotes.chosen_brain(view, shared=False, create=True)
    file = None
    with view.home.names_lock():
        if for_team:
            remotes.require_unused(brain, remote)
            _require_only(brain, remote)
            file = _write_request(view, remote)
            # Before there is a remote, so that no background sync gets in between.
            brain.note_team()
            claims.update(settled_member(view), "team", lambda project: project._replace(team=True))
        name = remotes.add(brain, remote, also=also)
    if for_team:
        # At once, since plain git push would send them.
        with brain.sync_lock(), transaction(brain) as opened:
            disclosure.keep_personal_here(opened, disclosure.last_fetched(brain), dry_run=False)
        _note_file(brain, survey(view.context, view.resolution.place.directory).request)
    set_trust(brain, trust)
    return Added(name, file, tuple(disclosure.personal_in_history(brain)) if remote.branch or for_team else ())


def set_trust(brain: Brain, trust: bool | None) -> None:
    if trust and brain.is_shared:
        raise BadInput("usage", "--trust is for a project with a brain of its own.", "Leave it out.")
    if trust is not None:
        (brain.set_mark if trust else brain.clear_mark)(TRUSTED)


def join(
    context: Context,
    directory: str,
    name: str | None,
    options: exchange.Options,
    confirm: Callable[[str, str], None],
    announce: Callable[[Remote], None],
) -> Joined:
    """Join the team's brain that the checkout names, or else the project here whose remote it has."""
    site = survey(context, directory)
    request = site.request
    if request is None or not request.remote or name not in (None, request.name):
        return Joined(claims.join(context, directory, name, confirm))
    place = site.places[request.depth]
    remote = _remote_named(context, request, place)
    if (present := owner(Registry(context), place)) and remotes.name_of(present.brain, remote):
        if not present.brain.is_shared:
            present.brain.note_team()
            _note_file(present.brain, request)
        return Joined(claims.join(context, directory, None, confirm))
    was_synced = any(remotes.name_of(brain, remote) for brain in all_brains(context))
    announce(remote)
    try:
        brain, outcome = clone.clone(context, remote, options, partial(_admit, context, place, remote, options.confirm))
    except GitbrainError as error:
        if error.code == "not-a-brain":
            error.hint = f"Check the remote and the branch in {REQUEST_FILE}. Whoever set it up must sync once."
        raise
    brain.note_team()
    _note_file(brain, request)
    found = claims.give(context, site, brain.read_index().projects[0].id, place, keep=True)
    if was_synced:
        return Joined(found, outcome)
    has_unsent = any(map(layout.kind_at, new_files(brain.git_dir, disclosure.last_fetched(brain), "HEAD")))
    if not has_unsent:
        brain.clear_mark(FIRST_PUSH)
    return Joined(found, outcome, has_unsent)


def _note_file(brain: Brain, request: Request | None) -> None:
    """So that the brief can say when the team has moved its brain."""
    if request:
        brain.set_mark(TEAM_FILE, request.team_key)


def _admit(
    context: Context, place: Place, remote: Remote, confirm: Callable[[str, str], None] | None, index: Index
) -> None:
    if index.is_shared or len(index.projects) != 1:
        raise incoming.wrong_remote("is not one project's own brain", f"Correct {REQUEST_FILE}.")
    (project,), registry = index.projects, Registry(context)
    registry.require_complete()
    related = [member for member in registry.members if set(member.project.ids) & set(project.ids)]
    if any(member.brain.is_shared for member in related):
        hint = (
            "In that project, run `gitbrain share --off --apply`. Then join, and `gitbrain share --in-place --apply`."
        )
        raise Refused("shared-brain", "That project is in the shared brain here, which a team must not get.", hint)
    present = owner(registry, place)
    if related:
        member = related[0]
        is_it = member == present or (present is None and member in joinable(registry, place))
        is_plain = len(related) == 1 and member.project.id == project.id and is_it and not registry.is_private(member)
    else:
        is_plain = not (present or holders(registry, place)) and _is_of_this_code(project, place, remote)
    if not related and any(member.project.name == project.name for member in registry.members):
        hint = f"In that one, run `gitbrain relabel {project.name}-2`. Then join, and if it is the same, absorb it."
        raise Refused("name-clash", f"Another project here is already named {project.name}.", hint)
    if project.private or not is_plain:
        if confirm is None:
            raise _needs_a_person(project, is_taken=present is not None)
        question = f"{place.directory} will read and write project {project.name}, which syncs with {remote}."
        if related:
            question += f" All that project {related[0].project.name} has stored here will be sent there."
        if present and present not in related:
            question += f" It stops being project {present.project.name}, which `gitbrain absorb` can then take in."
        confirm(question, project.name)
    for member in (member for member in related if member.project.id == project.id):
        _require_only(member.brain, remote)
        member.brain.note_team()


def _needs_a_person(project: Project, *, is_taken: bool) -> Refused:
    hint = "Run it yourself, in a terminal."
    if project.private:
        return Refused("needs-terminal", "Only a person can join a private project.", hint)
    if is_taken:
        return Refused("needs-terminal", "This checkout is another project already, or a private one.", hint)
    message = "None of this checkout's remotes is that of the team's code, so only a person can join it."
    return Refused("needs-terminal", message, f"{hint} In a fork, adding the team's code as a git remote will do.")


def _require_only(brain: Brain, remote: Remote) -> None:
    """What is personal could not be kept out of a history that another remote has too."""
    if others := [known for name, known in remotes.of(brain).items() if name != remotes.name_of(brain, remote)]:
        raise remotes.has_remote(brain, others, may_have_both=False)


def _is_of_this_code(project: Project, place: Place, remote: Remote) -> bool:
    """A template's copy has the template's brain.json too, and must not write to that team's brain unasked."""
    return has_remote_of(project, place) or _is_remote_of(place, remote.url)


def _is_remote_of(place: Place, url: str) -> bool:
    return bool(place.checkout and digest(normalise_remote(url, place.checkout.root)) in place.checkout.remotes)


def _remote_named(context: Context, request: Request, place: Place) -> Remote:
    remote = remotes.checked(place.directory, request.remote, request.branch or None)
    path = normalise_remote(remote.url, place.directory)
    if not re.fullmatch(_URL, remote.url) or context.home.path in ancestors(os.path.normpath(path)):
        hint = "It takes an SSH or HTTPS address, or the path of a repository outside gitbrain's home."
        raise Refused("bad-url", f"The remote in {REQUEST_FILE} cannot be used.", hint)
    # The checkout's own spelling of that repository is the one that this person's credentials fit.
    configured = ask(place.directory, "config", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = (line.partition(" ")[2] for line in configured.splitlines())
    own = next((url for url in urls if ":" in url and normalise_remote(url, place.directory) == path), None)
    return remote._replace(url=own or remote.url)


def _require_no_code(place: Place, remote: Remote, for_team: bool) -> None:
    """As far as the checkout tells, with no network. Each sync checks the remote itself."""
    if not (remote.branch or for_team) or not _is_remote_of(place, remote.url):
        return
    hint = "Give the brain a new branch: `gitbrain remote add URL --branch gitbrain`."
    if remote.branch is None:
        raise incoming.wrong_remote("holds this checkout's code", hint)
    patterns = (f"refs/heads/{remote.branch}", f"refs/remotes/*/{remote.branch}")
    refs = (ask(place.directory, "for-each-ref", "--format=%(refname)", *patterns) or "").split()
    indexes = (ask(place.directory, "cat-file", "blob", f"{ref}:{layout.INDEX_FILE}") or "" for ref in refs)
    is_unborn = not refs and ask(place.directory, "branch", "--show-current") == remote.branch
    if is_unborn or not all(re.search("(?m)^format:", index) for index in indexes):
        raise incoming.wrong_remote(f"has code on its branch {remote.branch}", hint)


def _write_request(view: View, remote: Remote) -> str:
    path = os.path.join(view.resolution.place.directory, REQUEST_FILE)
    ours = {"project": view.name, "remote": remotes.shown(remote.url), "branch": remote.branch}

    def updated(present: bytes) -> str:
        data = None
        with suppress(ValueError, RecursionError):
            data = json.loads(present.strip() or b"{}")
        if not isinstance(data, dict):
            raise Refused("not-ours", f"{path} is not a JSON object, so nothing was changed.", "Move or correct it.")
        theirs = {key: value for key, value in data.items() if key.strip().lower() not in ours}
        return json.dumps({key: value for key, value in ours.items() if value} | theirs, indent=2) + "\n"

    return outside.update(view, path, updated)
