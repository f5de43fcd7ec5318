"""What a project says of itself: its description, and whether it is private or archived."""

from typing import Any

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.cache.filters import EVERYTHING, Filter
from gitbrain.memory import lessons
from gitbrain.projects import claims
from gitbrain.projects.view import View
from gitbrain.projects.writer import settled_member, write
from gitbrain.records.catalog import BY_AREA
from gitbrain.records.entry import Entry, Listed
from gitbrain.records.kind import GLOBAL
from gitbrain.records.record import check_text

MAX_DESCRIPTION = 500
_BY_ARCHIVE = {"cause": "archive"}
_UNARCHIVED = "its project is no longer archived"


def describe(view: View, **given: str | None) -> list[str]:
    """Change some of the description. Returns the kinds of secret that were kept out."""
    changes = {key: " ".join(text.split()) for key, text in given.items() if text is not None}
    if not changes:
        return []
    for key, text in changes.items():
        check_text(key, text)
        if len(text) > MAX_DESCRIPTION:
            raise BadInput("too-long", f"--{key} is over {MAX_DESCRIPTION} characters.", "A sentence or two will do.")
    redactor = view.context.redactor()
    changes = redactor.value(changes)

    def merged(description: dict[str, str]) -> dict[str, str]:
        return {key: text for key, text in (description | changes).items() if text}

    claims.update(settled_member(view), "describe", lambda p: p._replace(description=merged(p.description)))
    view.look_again()
    return sorted(redactor.found)


def set_private(view: View, private: bool) -> dict[str, Any]:
    if not private and view.require_member().project.private and not view.confirmed:
        raise Refused(
            "needs-yes",
            "That would expose everything that this project has ever stored, not only what comes next.",
            "Add --yes if you mean it.",
        )
    member = claims.update(settled_member(view), "private", lambda project: project._replace(private=private))
    view.look_again()
    return {
        "project": member.project.name,
        "private": private,
        "shared": member.brain.is_shared,
        "has_remote": member.brain.has_remote,
        "results": spoken(view) if private else [],
    }


def archive(view: View, *, apply: bool, publish: bool) -> list[Entry]:
    """Returns the patterns that go, or would go, among the global memories."""
    member = view.require_member()
    # One that was withdrawn on purpose stays withdrawn.
    published = {
        copy.record.fields["copy_of"]
        for copy in lessons.copies(view, live_only=False)
        if not any(event.get("why") == _UNARCHIVED for event in copy.record.events("retracted"))
    }
    live = view.stored(Filter(types=("pattern",)), view.own)
    patterns = [stored for stored in live if publish and stored.record.id not in published]
    if apply and publish and not view.confirmed and (member.project.private or not member.brain.is_shared):
        raise Refused(
            "needs-yes",
            "This project is private or has its own brain, and archiving publishes any patterns to all.",
            "Add --yes to publish them, or --no-publish to leave them where they are.",
        )
    if apply:
        # Published first: after a kill, running it again finishes the job.
        if patterns:
            with write(view, to_global=True) as writer:
                copies = lessons.put_copies(view, writer, patterns, "its project was archived", **_BY_ARCHIVE)
                writer.finish_all("publish", copies)
        claims.update(member, "archive", lambda project: project._replace(archived=True))
    return list(map(view.entry, patterns))


def unarchive(view: View) -> list[Listed]:
    """Returns the copies that were withdrawn: those that archiving, and nothing since, published."""
    member = view.require_member()
    if not member.project.archived:
        raise GitbrainError(
            "not-archived", f"Project {member.project.name} is not archived.", "There is nothing to undo."
        )
    doomed = [
        (copy, _UNARCHIVED)
        for copy in lessons.copies(view)
        if any(_BY_ARCHIVE.items() <= event.items() for event in copy.record.events("published")[-1:])
    ]
    withdrawn = lessons.withdraw(view, doomed, discloses=False)
    claims.update(member, "unarchive", lambda project: project._replace(archived=False))
    return [written.entry for written in withdrawn]


def spoken(view: View) -> list[Entry]:
    """The global records that the project has added, and the notes that it has sent."""
    said = [
        entry
        for kind in BY_AREA[GLOBAL]
        for entry in view.select(Filter(kind, origins=view.ids), EVERYTHING, view.common).entries
    ]
    for note in map(view.entry, view.sent_notes()):
        note.status, note.events = "live", []  # Hide whether it was acknowledged.
        said.append(note)
    return said
