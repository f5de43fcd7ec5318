"""Checks on what two brains, or two folders, must agree about."""

from collections.abc import Iterator

from gitbrain.base.errors import counted
from gitbrain.doctor.findings import Finding, fixed
from gitbrain.home.brain import Brain
from gitbrain.memory import lessons
from gitbrain.moves import stragglers
from gitbrain.projects import claims
from gitbrain.projects.view import View


def check_lessons(view: View, fix: bool) -> Iterator[Finding]:
    for copy, why in lessons.outdated(view):
        message = f"The published {copy.record.id} {'is withdrawn:' if fix else 'is still live, though'} {why}."
        yield fixed("links", message) if fix else Finding("links", message)
    if fix:
        lessons.withdraw_outdated(view)
    for copy in lessons.copies(view):
        original = lessons.original_of(view, copy)
        if original is None:
            hint = f"Sync, or run `gitbrain publish {copy.record.id} --retract`."
            yield Finding("links", f"The original of the published {copy.record.id} is not here.", hint, "notice")
        elif original.record.fingerprint != copy.record.fingerprint:
            hint = f"To update the copy, run `gitbrain publish {original.record.id} --why ...`."
            yield Finding("links", f"{original.record.id} has changed since it was published.", hint, "notice")


def check_card(view: View, fix: bool) -> Iterator[Finding]:
    member = view.require_member()
    card = next((card for card in view.resolution.registry.cards if card.id == member.project.id), None)
    if card and card != claims.card_for(member.project, card):
        if fix:
            with view.home.names_lock():
                claims.refresh_card(view.context, member.project, "doctor")
        message = "The shared brain's entry for this project was out of date."
        yield fixed("index", message) if fix else Finding("index", message)


def check_markers(brain: Brain, fix: bool) -> Iterator[Finding]:
    if count := stragglers.follow(brain) if fix else stragglers.count(brain):
        message = f"{counted(count, 'record')} turned up in a folder that its project had left"
        yield fixed("files", f"{message}, and followed it.") if fix else Finding("files", f"{message}.")
