"""Store a memory, or count it as a repetition of one that is already there."""

from functools import lru_cache, partial
from typing import Any

from gitbrain.base import dates
from gitbrain.cache import cues, terms
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.memory import lessons, rivals
from gitbrain.memory.drafts import checked_fields, draft_from_text, past_moment, require_rule
from gitbrain.projects import ties
from gitbrain.projects.branches import own_tip
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer, write
from gitbrain.records.entry import Entry
from gitbrain.records.fields import Fields
from gitbrain.records.kinds.memory import DEFAULT_TYPE, MEMORY, SAVED_RECAP, Memory
from gitbrain.records.record import Record
from gitbrain.records.results import Written

MAX_REPEATS = 100
"""Past this, a repetition with no new details is not recorded, since it would only make the file long."""

_INHERITED = ("type", "rule", "pinned", "scope", "tags", "refs")
_MOST_REFS = 10
_SIMILAR_FROM = 0.7


def remember(
    view: View, title: str, body: str = "", *, to_global: bool = False, date: str | None = None, **given: Any
) -> Written:
    given = _with_origin(view, given | {"created": date and past_moment(view, date)}, to_global)
    fields = checked_fields(view, given, in_global=to_global)
    if fields.get("supersedes"):
        # A corrected constraint is still a constraint, about the same things.
        old = view.locate(fields["supersedes"][0]).record
        old = old if to_global else old.updated(refs=ties.present_refs(view, old))
        # Where the files cannot be read, it is held against what they were for the old one.
        inherited = _INHERITED if view.has_files or to_global else (*_INHERITED, "anchors")
        fields = {name: old.fields[name] for name in inherited if name in old.fields} | fields
    draft = require_rule(draft_from_text(title, body, **fields))
    if not to_global:
        draft = ties.grounded(view, draft.updated(branch=None if view.branch.is_main else view.branch.name))
        draft = draft.updated(branch_tip=own_tip(view.resolution.place.checkout, view.branch))
    with write(view, to_global=to_global) as writer:
        record = writer.signed(draft if "type" in draft.fields else draft.updated(type=DEFAULT_TYPE))
        if same := _same_live(writer, record):
            repeated = writer.revise(same, partial(_repeat, view, writer, writer.redact(draft).fields))
            return writer.finish("repeat", repeated)._replace(similar=[], rivals=[])
        writer.add(MEMORY, record)
        written = writer.finish("remember", record)
    missing = (
        []
        if to_global or not view.has_files
        else [ref for ref in record.fields.get("refs", ()) if not view.files.has(ref)]
    )
    near = writer.ask(lambda cache: [one for stored in cache.with_id(record.id) for one in rivals.of(cache, stored)])
    named = [rivals.dated(view.entry(one).of(Memory)) for one in near]
    written = written._replace(similar=_similar(writer, record), rivals=named, missing=missing)
    return lessons.follow_up(view, written) if "supersedes" in record.fields else written


def _with_origin(view: View, given: Fields, to_global: bool) -> Fields:
    """If it came of a turn or a commit, that gives its source, its date and its files, unless they were given."""
    if not given.get("prompted_by"):
        return given
    from gitbrain.memory import past

    turn = past.unless_a_record(view, given["prompted_by"])
    if turn is None:
        return given
    refs = [] if to_global else [file for file in turn.files if view.files.has(file)][:_MOST_REFS]
    filled = {"source": turn.whence, "created": min(turn.created, dates.now()), "refs": refs or None}
    return given | {name: given.get(name) or value for name, value in filled.items()} | {"prompted_by": None}


def _same_live(writer: Writer, record: Record) -> Stored | None:
    def with_its_text(cache: Cache) -> list[Stored]:
        """Published copies do not count: only the project that published one may change it."""
        return [s for s in cache.live_with_text(MEMORY, record.fingerprint) if "origin" not in s.record.fields]

    found = writer.ask(with_its_text)
    if not all(stored.is_current() for stored in found):
        found = writer.ask(with_its_text, refresh=True)
    # With --supersedes, it is a repetition only if the stored memory has already superseded the same ids.
    corrects = set(record.fields.get("supersedes", ()))
    for stored in found:
        if corrects <= set(stored.record.fields.get("supersedes", ())):
            has_worked = all(any(old.status != "live" for old in writer.with_id(id)) for id in corrects)
            return stored if has_worked else None
    return None


def _repeat(view: View, writer: Writer, said: Fields, record: Record) -> Record:
    """Count the repetition, and keep whatever it adds."""
    known = record.fields
    changes: Fields = {name: [*known.get(name, ()), *said.get(name, ())] for name in ("tags", "refs")}
    differing = {}
    for name in filter(said.__contains__, ("type", "pinned", "why", "source", "confidence", "prompted_by")):
        if name == "type" or name not in known:
            changes[name] = said[name]
        elif said[name] != known[name]:
            differing[name] = said[name]
    before, record = record, record.updated(**changes)
    if writer.area.is_project:
        record = ties.grounded(view, ties.seen_on_this_branch(view, record), before)
    if differing or len(record.events("repeated")) < MAX_REPEATS:
        return record.with_event(writer.event("repeated", **differing))
    return record


def _similar(writer: Writer, record: Record) -> list[str]:
    settled = record.fields.get("holds_with", ())
    near = (one.stored.record for one in writer.ask(lambda cache: cues.neighbours(cache, record, 0)))
    others = (other for other in near if other.id not in settled)
    return [other.id for other in others if resemblance(record, other) >= _SIMILAR_FROM]


def resemblance(one: Record, other: Record) -> float:
    """From 0 to 1: the share of words that the titles, or the whole texts, have in common."""
    pairs = zip(_gists(one.title, one.body[:5000]), _gists(other.title, other.body[:5000]), strict=True)
    return max(2 * len(a & b) / (len(a) + len(b)) if a - {"0"} else 0 for a, b in pairs)


@lru_cache(64)
def _gists(title: str, body: str) -> tuple[set[str], set[str]]:
    return (in_title := terms.gist(title)), in_title | terms.gist(body)


def save_recap(view: View, recap: Entry) -> Written:
    """Store a recap as an episode. This is the only way that prompts logged by a hook get into a brain."""
    return remember(view, recap.title, recap.body, type="episode", source=f"recap {recap.id}", imported=SAVED_RECAP)
