"""What deserves a decision, each with its command. Nothing here changes a memory."""

import re
import shlex
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import GitbrainError
from gitbrain.base.text import shorten
from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache, Outline
from gitbrain.cache.rows import Stored
from gitbrain.memory import lessons
from gitbrain.past.subject import subject_of
from gitbrain.projects.view import View
from gitbrain.projects.writer import write
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.dismissal import DISMISSAL
from gitbrain.records.kinds.memory import DISPUTED, HELPED, MEMORY, STATED, rung_of, votes
from gitbrain.records.kinds.utterance import UTTERANCE
from gitbrain.records.record import derived_id, new_record
from gitbrain.records.results import Written
from gitbrain.trust.likeness import alike, groups_of, packed
from gitbrain.trust.recurring import SAID, recurring

UNUSED_DAYS = 180
_DUPLICATE_FROM, _SAME_CORRECTION_FROM = 0.8, 0.5
_STANDING_TYPES = ("constraint", "directive", "schema", "episode")
_SCOLDING = terms.gist("never always told said wrong")
_COMPLAINTS = terms.gist("failing broken error working file revert same")
_QUICKLY_SEARCHED = 1000
REASONS = {
    "disputed": "Disputed",
    "drifted": "Their files have changed",
    "correction": "Corrections that the user has made more than once",
    "said": "Said in more than one session, with no memory of it",
    "solved": "Solved in more than one session, with no memory of it",
    "duplicate": "Near duplicates, or contradictions",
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
        return derived_id(
            self.reason, self.occasion, *self.ids[: 1 if self.reason == "correction" or self.turns else 2]
        )


_last_search: dict[str, tuple[set[tuple[str, str]], list[tuple[str, str]]]] = {}
"""For each project, the memories that a server last searched for duplicates, and the pairs that it found."""


class Suggestion(NamedTuple):
    id: str
    reason: str
    entries: list[Entry]
    commands: list[str]


class Review(NamedTuple):
    suggestions: list[Suggestion]
    totals: dict[str, int]


def review(view: View, limit: int, skipped: int = 0, *, may_lag: bool = False, with_past: bool = True) -> Review:
    """At most `limit` for each reason. `may_lag` makes do with this process's last search for duplicates."""
    totals = dict.fromkeys(REASONS, 0)
    suggestions = []
    for found in _undismissed(view, may_lag, with_past):
        totals[found.reason] += 1
        if skipped < totals[found.reason] <= skipped + limit:
            entries = list(found.turns[-5:] or map(view.get, found.ids[-5:]))
            suggestions.append(Suggestion(found.id, found.reason, entries, found.commands))
    return Review(suggestions, {reason: total for reason, total in totals.items() if total})


def dismiss(view: View, id: str) -> Written:
    """Dismiss a suggestion. The dismissal is stored as a record, so that it holds on every machine."""
    meant = [found for found in _undismissed(view) if id.strip() and found.id.startswith(id.strip().lower())]
    if len(meant) != 1:
        raise GitbrainError(
            "not-found", "No one suggestion has that id.", "A suggestion has an id of its own, in `gitbrain review`."
        )
    title = f"Dismissed: {meant[0].reason} {' '.join(meant[0].ids[:2])}"
    with write(view) as writer:
        return writer.store(DISMISSAL, new_record({"id": meant[0].id, "title": title}, ""))


def _undismissed(view: View, may_lag: bool = False, with_past: bool = True) -> list[_Found]:
    said = view.stored(Filter(UTTERANCE, parent="correction"), view.own)
    dismissed = {stored.record.id for stored in view.stored(Filter(DISMISSAL), view.own)}
    found = [*_disputed(view), *_drifted(view), *_corrections(view, said)]
    found += _recurring(view) if with_past else ()
    found += [*_duplicates(view, may_lag), *_worth_publishing(view), *_unused(view)]
    return [one for one in found if one.id not in dismissed] if dismissed else found


def _outlines(view: View, wanted: Filter) -> list[Outline]:
    return view.gather(lambda cache: cache.outlines(wanted), view.own)


def _disputed(view: View) -> Iterator[_Found]:
    for stored in view.stored(Filter(rungs=(DISPUTED,))):
        record = stored.record
        commands = [f"gitbrain object {record.id} --answer TEXT"]
        if stored.area.is_project or record.fields.get("origin") in (None, *view.ids):
            commands.append(f"gitbrain retract {record.id} --why TEXT")
        yield _Found("disputed", [record.id], commands, str(sorted(e.get("id", "") for e in record.events("objected"))))


def _drifted(view: View) -> Iterator[_Found]:
    for id, refs, anchors in view.gather(Cache.anchored, view.own) if view.has_files else ():
        if view.files.drift(refs, anchors):
            commands = [f"gitbrain confirm {id} --evidence TEXT", f"gitbrain remember TEXT --supersedes {id}"]
            yield _Found("drifted", [id], commands, str(sorted(anchors)))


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


def _duplicates(view: View, may_lag: bool) -> Iterator[_Found]:
    wanted = Filter(except_types=("episode",))
    present = {(outline.id, outline.fingerprint) for outline in _outlines(view, wanted)}
    key = "".join([view.home.path, *view.ids[:1]])
    may_lag = may_lag and len(present) > _QUICKLY_SEARCHED
    if key not in _last_search or not (may_lag or present <= _last_search[key][0]):
        _last_search[key] = present, view.ask(partial(_alike_pairs, wanted), view.own)
    ids = {id for id, _ in present}
    # Each is offered once, against the latest that it resembles.
    for old, new in reversed(dict(pair for pair in _last_search[key][1] if ids.issuperset(pair)).items()):
        yield _Found("duplicate", [old, new], [f"gitbrain edit {new} --supersedes {old}"])


def _alike_pairs(wanted: Filter, caches: list[Cache]) -> list[tuple[str, str]]:
    ids, settings, titles, texts = [], [], [], []
    for record in (stored.record for cache in caches for stored in cache.find(wanted)):
        ids.append(record.id)
        settings.append((record.fields.get("scope"), record.fields.get("rule")))
        titles.append(record.title)
        texts.append(packed(set(f"{record.title} {record.body[:1000]}".casefold().split()) - terms.STOP_WORDS))
    gists = [packed(words if len(words) > 1 else ()) for words in terms.gists(titles)]
    pairs = sorted({*alike(gists, _DUPLICATE_FROM), *alike(texts, _DUPLICATE_FROM)})
    return [(ids[old], ids[new]) for old, new in pairs if settings[old] == settings[new] and ids[old] != ids[new]]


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
    long_ago = dates.stamp(datetime.now(UTC) - timedelta(days=UNUSED_DAYS))
    for outline in _outlines(view, Filter(except_types=_STANDING_TYPES)):
        if outline.affirmed < long_ago:
            id = outline.id
            yield _Found(
                "unused", [id], [f"gitbrain confirm {id} --evidence TEXT", f"gitbrain retract {id} --why TEXT"]
            )
