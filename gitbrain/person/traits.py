"""What has been seen of the user, each with its evidence. Shown only when asked for."""

from gitbrain.base.errors import BadInput, GitbrainError
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.rows import Stored
from gitbrain.home.brain import Area
from gitbrain.projects.view import View
from gitbrain.projects.writer import in_project, in_shared, settled_member, write
from gitbrain.records.kinds.trait import TRAIT, Trait, evidence_of
from gitbrain.records.record import check_text, new_record
from gitbrain.records.results import Written

MAX_KEY, MAX_TEXT = 60, 2000


def traits(view: View) -> list[Trait]:
    """The user's traits, in order of key. A project's trait hides a global one with the same key."""
    found = _mine(view, Filter(TRAIT), view.own + view.common)
    here = {stored.record.fields.get("trait") for stored in found if stored.area.is_project}
    return [view.entry(s).of(Trait) for s in found if s.area.is_project or s.record.fields.get("trait") not in here]


def observe(view: View, key: str, value: str, evidence: str) -> Written:
    """The same value gains evidence. Another supersedes it."""

    check_text("text", [key, value, evidence])
    key, value, evidence = _clean_key(key), " ".join(value.split()), evidence.strip()
    if not key or not value:
        raise BadInput("bad-value", "A trait is KEY=VALUE.", "Try editor=vim.")
    if not evidence:
        raise BadInput("no-evidence", "A trait needs evidence.", "Say with --evidence what the user said or did.")
    if len(key) > MAX_KEY or len(value + evidence) > MAX_TEXT:
        raise BadInput(
            "too-long", f"A key has up to {MAX_KEY} characters, and its value and evidence {MAX_TEXT}.", "Shorten it."
        )
    member = None if view.is_nowhere else settled_member(view)
    stays = member is not None and (member.project.private or not member.brain.is_shared)
    # If the project already has this key, store it there too, or the old value would hide the new global one.
    stays = stays or bool(_mine(view, Filter(TRAIT, parent=key), view.own))
    with in_project(view) if stays else write(view, to_global=True) as writer:
        origin = {} if stays else writer.speak_as_project()
        value = view.context.redactor().value(value, key)
        draft = writer.redact(new_record({"title": f"{key} = {value}", "trait": key, **origin}, evidence))
        present = _mine(view, Filter(TRAIT, parent=key), [writer.area])
        if len(present) != 1 or present[0].record.title != draft.title:
            written = writer.store(TRAIT, draft.updated(supersedes=[stored.record.id for stored in present]))
        else:
            event = writer.event("observed", evidence=draft.body)
            written = writer.finish(
                "add", writer.revise(present[0], lambda r: r if draft.body in evidence_of(r) else r.with_event(event))
            )
    return written


def forget(view: View, key: str) -> tuple[str, list[str]]:
    """Remove every value that the key has had: this project's if it has any, and otherwise the global ones."""

    found = _mine(view, Filter(TRAIT, live_only=False, parent=_clean_key(key) or " "), view.own + view.common)
    if not found:
        raise GitbrainError("not-found", "No trait has that key.", "See `gitbrain whoami`.")
    found = [stored for stored in found if stored.area.is_project] or found
    area = found[0].area
    with in_project(view) if area.is_project else in_shared(view, area, discloses=False) as writer:
        for stored in found:
            writer.remove(stored)
        writer.commit("forget", "a trait")
    return area.label, [stored.record.id for stored in found]


def _mine(view: View, wanted: Filter, areas: list[Area]) -> list[Stored]:
    """The user's own traits only, since a brain that a team shares holds the teammates' too."""
    found = view.stored(wanted, areas, Order.BY_PARENT)
    names = view.home.own_names
    mine = (
        s for s in found if not s.area.is_project or s.record.fields.get("author", view.home.author).casefold() in names
    )
    return sorted(mine, key=lambda stored: stored.record.fields.get("trait", ""))


def _clean_key(key: str) -> str:
    return str(TRAIT.clean("trait", key.encode(errors="replace").decode()))
