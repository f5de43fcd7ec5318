"""What deserves a decision, each with its command. Nothing here changes a memory."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import GitbrainError
from gitbrain.base.text import shorten
from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Outline
from gitbrain.cache.rows import Stored
from gitbrain.memory import lessons
from gitbrain.past.subject import subject_of
from gitbrain.projects.view import View
from gitbrain.projects.writer import write
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.dismissal import DISMISSAL
from gitbrain.records.kinds.memory import DISPUTED, HELPED, MEMORY, STATED, Memory, rung_of, votes
from gitbrain.records.kinds.utterance import UTTERANCE
from gitbrain.records.record import Record, derived_id, new_record
from gitbrain.records.results import Written
from gitbrain.trust.likeness import groups_of
from gitbrain.trust.pairs import MOST_OF_IMPORTS, pairs
from gitbrain.trust.recurring import SAID, recurring
from gitbrain.trust.standing import drifted, explained

UNUSED_DAYS = 180
_SAME_CORRECTION_FROM = 0.5
_STANDING_TYPES = ("constraint", "directive", "schema", "episode")
_SCOLDING = terms.gist("never always told said wrong")
_COMPLAINTS = terms.gist("failing broken error working file revert same")
REASONS = {
    "disputed": "Disputed",
    "drifted": "What they speak of has changed",
    "correction": "Corrections that the user has made more than once",
    "said": "Said in more than one session, with no memory of it",
    "solved": "Solved in more than one session, with no memory of it",
    "rivals": "Rivals: the later may replace the earlier, or both may hold",
    "duplicate": "Near duplicates",
    "publish": "Patterns worth publishing",
    "unused": f"Not repeated, confirmed or found helpful for {UNUSED_DAYS} days",
}


class _Found(NamedTuple):
    reason: str
    ids: list[str]
    commands: list[str]
    occasion: str = ""
    """Part of its id, so that a dismissed suggestion comes back when this changes, as with a new objection."""
    turns: Sequence[Entry] = ()
    """Where `ids` are of the past."""

    @property
    def id(self) -> str:
        # One id for a pair, whether it is judged to be rivals or duplicates.
        reason = "duplicate" if self.reason == "rivals" else self.reason
        return derived_id(reason, self.occasion, *self.ids[: 1 if reason == "correction" or self.turns else 2])


class Suggestion(NamedTuple):
    id: str
    reason: str
    entries: list[Entry]
    commands: list[str]


class Review(NamedTuple):
    suggestions: list[Suggestion]
    totals: dict[str, int]
    has_more: bool
    headings: dict[str, str] = REASONS


def review(view: View, limit: int, skipped: int = 0, *, as_one_list: bool = False, may_lag: bool = False) -> Review:
    """At most `limit` for each reason, or in all. `may_lag` makes do with this process's last search for duplicates."""
    totals: Counter[str] = Counter()
    suggestions = []
    for found in _undismissed(view, may_lag):
        totals[found.reason] += 1
        if skipped < (totals.total() if as_one_list else totals[found.reason]) <= skipped + limit:
            entries = list(found.turns[-5:] or map(view.get, found.ids[-5:]))
            entries = [explained(view, entries[0].of(Memory))] if found.reason == "drifted" else entries
            suggestions.append(Suggestion(found.id, found.reason, entries, found.commands))
    longest = totals.total() if as_one_list else max(totals.values(), default=0)
    return Review(suggestions, dict(totals), longest > skipped + limit)


def dismiss(view: View, ids: Sequence[str]) -> list[Written]:
    """Dismiss suggestions, in one commit. Each is stored as a record, so that it holds on every machine.

    To dismiss a pair is to say that both hold.
    """
    every, meant = _undismissed(view), {}
    for id in ids:
        matching = [found for found in every if id.strip() and found.id.startswith(id.strip().lower())]
        if len(matching) != 1:
            hint = "A suggestion has an id of its own, in `gitbrain review`."
            raise GitbrainError("not-found", f"No one suggestion has the id {id.strip()[:64]}.", hint)
        meant[matching[0].id] = matching[0]
    with write(view) as writer:
        records = []
        for found in meant.values():
            title = f"Dismissed: {found.reason} {' '.join(found.ids[:2])}"
            records.append(writer.signed(new_record({"id": found.id, "title": title}, "")))
            writer.add(DISMISSAL, records[-1])
            for later in writer.with_id(found.ids[1])[:1] if found.reason in ("rivals", "duplicate") else ():
                writer.revise(later, partial(_holding_with, found.ids[0]))
        # Not "add", whose subject would say that the commit changed only one record.
        return [one._replace(action="add") for one in writer.finish_all("dismiss", records)]


def _holding_with(other: str, record: Record) -> Record:
    return record.updated(holds_with=[*record.fields.get("holds_with", ()), other])


def _undismissed(view: View, may_lag: bool = False) -> list[_Found]:
    said = view.stored(Filter(UTTERANCE, parent="correction"), view.own)
    dismissed = {stored.record.id for stored in view.stored(Filter(DISMISSAL), view.own)}
    found = [*_disputed(view), *_drifted(view), *_corrections(view, said)]
    found += [*_recurring(view), *_pairs(view, may_lag), *_worth_publishing(view), *_unused(view)]
    return [one for one in found if one.id not in dismissed] if dismissed else found


def _outlines(view: View, wanted: Filter) -> list[Outline]:
    return view.gather(lambda cache: cache.outlines(wanted), view.own)


def _disputed(view: View) -> Iterator[_Found]:
    for stored in view.stored(Filter(rungs=(DISPUTED,)), view.own + view.common):
        record = stored.record
        commands = [f"gitbrain object {record.id} --answer TEXT"]
        if stored.area.is_project or record.fields.get("origin") in (None, *view.ids):
            commands.append(f"gitbrain retract {record.id} --why TEXT")
        yield _Found("disputed", [record.id], commands, str(sorted(e.get("id", "") for e in record.events("objected"))))


def _drifted(view: View) -> Iterator[_Found]:
    for id, refs, anchors in drifted(view):
        commands = [f"gitbrain confirm {id} --evidence TEXT", f"gitbrain remember TEXT --supersedes {id}"]
        yield _Found(
            "drifted", [id], commands, str([sorted(anchors), *(view.files.gist(ref, anchors) for ref in refs)])
        )


def _corrections(view: View, corrections: list[Stored]) -> Iterator[_Found]:
    if len(corrections) < 2:
        return
    heeded = set(view.gather(lambda cache: cache.parents(MEMORY), view.own))
    gists = [gist - _SCOLDING for gist in terms.gists(subject_of(stored.record.body) for stored in corrections)]
    for places in groups_of([words if words - _COMPLAINTS else set() for words in gists], _SAME_CORRECTION_FROM):
        group = [corrections[place] for place in places]
        if heeded.isdisjoint(stored.record.id for stored in group):
            last = group[-1].record
            text = re.sub(r"(?i)^(?:(?:no|nope|again|wrong|i (?:told you|said))\W+)+", "", shorten(last.body, 200))
            text = "".join(filter(str.isprintable, text))
            # Drop the leading "never" or "stop", or with --rule never or avoid it would be a double negative.
            ban = re.match(r"(?i)(?:please )?(?:(stop|quit)|never|don.?t(?: ever)?|do not)\s+", text)
            rule, ruled = ("avoid" if ban[1] else "never", text[ban.end() :]) if ban else ("must", text)
            options = {f"--type directive --rule {rule}": ruled, "--type pattern": text}
            yield _Found(
                "correction",
                [stored.record.id for stored in group],
                [f"gitbrain remember {o} --from {last.id} -- {shlex.quote(t)}" for o, t in options.items()],
            )


def _recurring(view: View) -> Iterator[_Found]:
    for reason, turns in recurring(view):
        last, options = turns[-1].id, "--rule must" if reason == SAID else "--type gotcha"
        commands = [f"gitbrain show {last}", f"gitbrain remember TEXT {options} --from {last}"]
        yield _Found(reason, [turn.id for turn in turns], commands, turns=turns)


def _pairs(view: View, may_lag: bool) -> Iterator[_Found]:
    for old, new, fuller, _ in sorted(pairs(view, may_lag), key=lambda pair: pair.fuller is not None):
        if fuller:
            yield _Found(
                "duplicate", [old, new], [f"gitbrain edit {fuller} --supersedes {old if fuller == new else new}"]
            )
        else:
            yield _Found(
                "rivals", [old, new], [f"gitbrain edit {new} --{link} {old}" for link in ("holds-with", "supersedes")]
            )


def _worth_publishing(view: View) -> Iterator[_Found]:
    if view.member is None or view.member.project.private:
        return
    published = {copy.record.fields["copy_of"] for copy in lessons.copies(view, live_only=False)}
    # A memory with no events cannot have risen above stated or been found helpful, so it is not loaded.
    for stored in view.stored(Filter(types=("pattern",), with_events=True), view.own):
        if (record := stored.record).id not in published:
            rung, has_helped = rung_of(record), any(v["kind"] == HELPED for v in votes(record))
            if rung != DISPUTED and (rung != STATED or has_helped):
                yield _Found("publish", [record.id], [f"gitbrain publish {record.id} --why TEXT"])


def _unused(view: View) -> Iterator[_Found]:
    """Memories untouched for UNUSED_DAYS. Rules and the like are exempt, since they are used without feedback."""
    long_ago, wanted = datetime.now(UTC) - timedelta(days=UNUSED_DAYS), Filter(except_types=_STANDING_TYPES)
    limit = dates.stamp(long_ago)
    unused = [outline for outline in _outlines(view, wanted) if outline.affirmed < limit]
    # What a large import has brought since has had no time to be used, however old its sources are.
    lately = wanted._replace(written_since=int(long_ago.timestamp() * 1e9))
    imported = set(view.gather(lambda cache: cache.imported_ids(lately), view.own)) & {one.id for one in unused}
    for outline in unused:
        if outline.id not in imported or len(imported) <= MOST_OF_IMPORTS:
            id = outline.id
            yield _Found(
                "unused", [id], [f"gitbrain confirm {id} --evidence TEXT", f"gitbrain retract {id} --why TEXT"]
            )
