"""What deserves a decision, each with its command. Nothing here changes a memory."""

import re
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

from gitbrain import dates
from gitbrain.errors import GitbrainError
from gitbrain.memory import lessons
from gitbrain.memory.matching import subject_of
from gitbrain.projects.entry import Entry
from gitbrain.projects.view import View
from gitbrain.store import kinds, ladder, terms
from gitbrain.store.cache import Stored, last_affirmed
from gitbrain.store.filters import Filter
from gitbrain.store.record import derived_id, new_record, shorten
from gitbrain.trust.likeness import alike

UNUSED_DAYS = 180
_DUPLICATE_FROM, _SAME_CORRECTION_FROM = 0.8, 0.5
_STANDING_TYPES = ("constraint", "directive", "schema", "episode")
REASONS = {
    "disputed": "Disputed",
    "drifted": "Their files have changed",
    "correction": "Corrections that the user has made more than once",
    "duplicate": "Near duplicates",
    "publish": "Patterns worth publishing",
    "unused": f"Not repeated, confirmed or found helpful for {UNUSED_DAYS} days",
}


class _Found(NamedTuple):
    reason: str
    records: list[Stored]
    commands: list[str]
    occasion: str = ""
    """What makes it a new suggestion, if that changes."""

    @property
    def id(self) -> str:
        about = self.records[:1] if self.reason == "correction" else self.records
        return derived_id(self.reason, self.occasion, *(stored.record.id for stored in about))


class Suggestion(NamedTuple):
    id: str
    reason: str
    entries: list[Entry]
    commands: list[str]


class Review(NamedTuple):
    suggestions: list[Suggestion]
    totals: dict[str, int]


def review(view: View, limit: int) -> Review:
    """At most `limit` for each reason."""
    totals = dict.fromkeys(REASONS, 0)
    suggestions = []
    for found in _undismissed(view):
        totals[found.reason] += 1
        if totals[found.reason] <= limit:
            suggestions.append(
                Suggestion(found.id, found.reason, list(map(view.entry, found.records[-5:])), found.commands)
            )
    return Review(suggestions, {reason: total for reason, total in totals.items() if total})


def dismiss(view: View, id: str) -> Entry:
    """A record, so that it stays away on every machine."""
    meant = [found for found in _undismissed(view) if id.strip() and found.id.startswith(id.strip().lower())]
    if len(meant) != 1:
        raise GitbrainError("not-found", "No one suggestion has that id.", "See `gitbrain review`.")
    title = f"Dismissed: {meant[0].reason} {' '.join(stored.record.id for stored in meant[0].records[:2])}"
    with view.write() as writer:
        return writer.store(kinds.DISMISSAL, new_record({"id": meant[0].id, "title": title}, ""))


def _undismissed(view: View) -> list[_Found]:
    memories, said = _all(view, Filter()), _all(view, Filter(kinds.UTTERANCE))
    dismissed = {stored.record.id for stored in _all(view, Filter(kinds.DISMISSAL))}
    found = [*_disputed(view), *_drifted(view, memories), *_corrections(view, said), *_duplicates(memories)]
    found += [*_worth_publishing(view, memories), *_unused(memories)]
    return [one for one in found if one.id not in dismissed] if dismissed else found


def _all(view: View, wanted: Filter) -> list[Stored]:
    return view.ask(
        lambda caches: [s for c in caches for s in c.select(*wanted.sql(), "created, records.modified, id")], view.own
    )


def _disputed(view: View) -> Iterator[_Found]:
    wanted = Filter(rungs=(ladder.DISPUTED,)).sql()
    for stored in view.ask(lambda caches: [s for cache in caches for s in cache.select(*wanted, "created, id")]):
        record = stored.record
        commands = [f"gitbrain object {record.id} --answer TEXT"]
        if stored.area.is_project or record.fields.get("origin") in (None, *view.ids):
            commands.append(f"gitbrain retract {record.id} --why TEXT")
        yield _Found("disputed", [stored], commands, str(sorted(e.get("id", "") for e in record.events("objected"))))


def _drifted(view: View, memories: list[Stored]) -> Iterator[_Found]:
    for stored in memories:
        id, fields = stored.record.id, stored.record.fields
        if "anchors" in fields and view.files.drift(fields.get("refs", ()), fields["anchors"]):
            commands = [f"gitbrain confirm {id} --evidence TEXT", f"gitbrain remember TEXT --supersedes {id}"]
            yield _Found("drifted", [stored], commands, str(sorted(fields["anchors"])))


def _corrections(view: View, said: list[Stored]) -> Iterator[_Found]:
    corrections = [stored for stored in said if stored.record.fields.get("sort") == "correction"]
    if len(corrections) < 2:
        return
    heeded = view.ask(
        lambda c: {id for (id,) in c[0].db.execute("SELECT parent FROM records WHERE parent > ''")}, view.own
    )
    first = list(range(len(corrections)))
    gists = [
        terms.gist(subject_of(stored.record.body)) - {"never", "alway", "told", "said", "wrong"}
        for stored in corrections
    ]
    for earlier, later in alike(gists, _SAME_CORRECTION_FROM):
        first[later] = min(first[later], first[earlier])
    groups: dict[int, list[Stored]] = {}
    for place, stored in zip(first, corrections, strict=True):
        groups.setdefault(place, []).append(stored)
    for group in groups.values():
        if len(group) > 1 and heeded.isdisjoint(stored.record.id for stored in group):
            last = group[-1].record
            text = re.sub(r"(?i)^(?:(?:no|nope|again|wrong|i (?:told you|said))\W+)+", "", shorten(last.body, 200))
            text = "".join(filter(str.isprintable, text))
            rule = "never" if re.match(r"(?i)(please )?(never|don.?t|do not|stop)\b", text) else "must"
            options = (f"--type directive --rule {rule}", "--type pattern")
            yield _Found(
                "correction", group, [f"gitbrain remember {o} --from {last.id} -- {shlex.quote(text)}" for o in options]
            )


def _duplicates(memories: list[Stored]) -> Iterator[_Found]:
    facts = [stored for stored in memories if stored.record.fields.get("type") != "episode"]
    titles = [terms.gist(stored.record.title) for stored in facts]
    texts = [set(f"{s.record.title} {s.record.body[:1000]}".casefold().split()) - terms.STOP_WORDS for s in facts]
    pairs = {
        *alike([words if len(words) > 1 else set() for words in titles], _DUPLICATE_FROM),
        *alike(texts, _DUPLICATE_FROM),
    }
    # Each is offered once, against the latest that it resembles.
    for earlier, later in sorted(dict(sorted(pairs)).items(), key=lambda pair: -pair[1]):
        old, new = facts[earlier].record, facts[later].record
        if old.fields.get("scope") == new.fields.get("scope"):
            yield _Found("duplicate", [facts[earlier], facts[later]], [f"gitbrain edit {new.id} --supersedes {old.id}"])


def _worth_publishing(view: View, memories: list[Stored]) -> Iterator[_Found]:
    if view.member is None or view.member.project.private:
        return
    published = {copy.record.fields["copy_of"] for copy in lessons.copies(view, live_only=False)}
    for stored in memories:
        record = stored.record
        if record.fields.get("type") == "pattern" and record.id not in published:
            rung, has_helped = ladder.rung_of(record), any(v["kind"] == ladder.HELPED for v in ladder.votes(record))
            if rung != ladder.DISPUTED and (rung != ladder.STATED or has_helped):
                yield _Found("publish", [stored], [f"gitbrain publish {record.id} --why TEXT"])


def _unused(memories: list[Stored]) -> Iterator[_Found]:
    """A rule is obeyed without a word, so silence says nothing of it."""
    long_ago = dates.stamp(datetime.now(UTC) - timedelta(days=UNUSED_DAYS))
    for stored in memories:
        record = stored.record
        if record.fields.get("type") not in _STANDING_TYPES and last_affirmed(record) < long_ago:
            commands = [f"gitbrain confirm {record.id} --evidence TEXT", f"gitbrain retract {record.id} --why TEXT"]
            yield _Found("unused", [stored], commands)
