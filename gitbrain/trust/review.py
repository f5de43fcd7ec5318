"""What deserves a decision, each with its command. Nothing here changes a memory."""

import json
import re
import shlex
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from gitbrain.base import dates
from gitbrain.base.errors import GitbrainError
from gitbrain.cache import terms
from gitbrain.cache.filters import Filter
from gitbrain.cache.rows import Cache, Stored
from gitbrain.memory import lessons
from gitbrain.moments.gate import subject_of
from gitbrain.projects.view import View
from gitbrain.records import kinds, ladder
from gitbrain.records.entry import Entry
from gitbrain.records.record import derived_id, new_record, shorten
from gitbrain.trust.likeness import alike, packed

UNUSED_DAYS = 180
_DUPLICATE_FROM, _SAME_CORRECTION_FROM = 0.8, 0.5
_STANDING_TYPES = ("constraint", "directive", "schema", "episode")
_OLDEST_FIRST = "created, records.modified, id"
_COMPLAINTS = terms.gist("failing broken error working file revert same")
_QUICKLY_SEARCHED = 1000
REASONS = {
    "disputed": "Disputed",
    "drifted": "Their files have changed",
    "correction": "Corrections that the user has made more than once",
    "duplicate": "Near duplicates, or contradictions",
    "publish": "Patterns worth publishing",
    "unused": f"Not repeated, confirmed or found helpful for {UNUSED_DAYS} days",
}


class _Found(NamedTuple):
    reason: str
    ids: list[str]
    commands: list[str]
    occasion: str = ""
    """What makes it a new suggestion, if that changes."""

    @property
    def id(self) -> str:
        return derived_id(self.reason, self.occasion, *self.ids[: 1 if self.reason == "correction" else 2])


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


def review(view: View, limit: int, skipped: int = 0, *, may_lag: bool = False) -> Review:
    """At most `limit` for each reason. `may_lag` makes do with this process's last search for duplicates."""
    totals = dict.fromkeys(REASONS, 0)
    suggestions = []
    for found in _undismissed(view, may_lag):
        totals[found.reason] += 1
        if skipped < totals[found.reason] <= skipped + limit:
            suggestions.append(Suggestion(found.id, found.reason, list(map(view.get, found.ids[-5:])), found.commands))
    return Review(suggestions, {reason: total for reason, total in totals.items() if total})


def dismiss(view: View, id: str) -> Entry:
    """A record, so that it stays away on every machine."""
    meant = [found for found in _undismissed(view) if id.strip() and found.id.startswith(id.strip().lower())]
    if len(meant) != 1:
        raise GitbrainError(
            "not-found", "No one suggestion has that id.", "A suggestion has an id of its own, in `gitbrain review`."
        )
    title = f"Dismissed: {meant[0].reason} {' '.join(meant[0].ids[:2])}"
    with view.write() as writer:
        return writer.store(kinds.DISMISSAL, new_record({"id": meant[0].id, "title": title}, ""))


def _undismissed(view: View, may_lag: bool = False) -> list[_Found]:
    said = _all(view, Filter(kinds.UTTERANCE, parent="correction"))
    dismissed = {stored.record.id for stored in _all(view, Filter(kinds.DISMISSAL))}
    found = [*_disputed(view), *_drifted(view), *_corrections(view, said), *_duplicates(view, may_lag)]
    found += [*_worth_publishing(view), *_unused(view)]
    return [one for one in found if one.id not in dismissed] if dismissed else found


def _all(view: View, wanted: Filter, more: str = "") -> list[Stored]:
    where, parameters = wanted.sql()
    return view.ask(
        lambda caches: [s for c in caches for s in c.select(f"{where} {more}", parameters, _OLDEST_FIRST)], view.own
    )


def _columns(view: View, columns: str, wanted: Filter) -> list[Any]:
    where, parameters = wanted.sql()
    sql = f"SELECT {columns} FROM records WHERE {where} ORDER BY {_OLDEST_FIRST}"
    return view.ask(lambda caches: [row for cache in caches for row in cache.remembered(sql, *parameters)], view.own)


def _disputed(view: View) -> Iterator[_Found]:
    wanted = Filter(rungs=(ladder.DISPUTED,)).sql()
    for stored in view.ask(lambda caches: [s for cache in caches for s in cache.select(*wanted, "created, id")]):
        record = stored.record
        commands = [f"gitbrain object {record.id} --answer TEXT"]
        if stored.area.is_project or record.fields.get("origin") in (None, *view.ids):
            commands.append(f"gitbrain retract {record.id} --why TEXT")
        yield _Found("disputed", [record.id], commands, str(sorted(e.get("id", "") for e in record.events("objected"))))


def _drifted(view: View) -> Iterator[_Found]:
    header = "(SELECT json_extract(CAST(json AS TEXT), '$[0].refs', '$[0].anchors') FROM contents WHERE n = records.n)"
    for id, fields in _columns(view, f"id, {header}", Filter(about=".")) if view.has_files else ():
        refs, anchors = json.loads(fields)
        if anchors and view.files.drift(refs, anchors):
            commands = [f"gitbrain confirm {id} --evidence TEXT", f"gitbrain remember TEXT --supersedes {id}"]
            yield _Found("drifted", [id], commands, str(sorted(anchors)))


def _corrections(view: View, corrections: list[Stored]) -> Iterator[_Found]:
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
    for earlier, later in alike(
        [packed(words if words - _COMPLAINTS else ()) for words in gists], _SAME_CORRECTION_FROM
    ):
        first[later] = min(first[later], first[earlier])
    groups: dict[int, list[Stored]] = {}
    for place, stored in zip(first, corrections, strict=True):
        groups.setdefault(place, []).append(stored)
    for group in groups.values():
        if len(group) > 1 and heeded.isdisjoint(stored.record.id for stored in group):
            last = group[-1].record
            text = re.sub(r"(?i)^(?:(?:no|nope|again|wrong|i (?:told you|said))\W+)+", "", shorten(last.body, 200))
            text = "".join(filter(str.isprintable, text))
            # The rule takes the place of the word that forbids, or the two would cancel out.
            ban = re.match(r"(?i)(?:please )?(?:(stop|quit)|never|don.?t(?: ever)?|do not)\s+", text)
            rule, ruled = ("avoid" if ban[1] else "never", text[ban.end() :]) if ban else ("must", text)
            options = {f"--type directive --rule {rule}": ruled, "--type pattern": text}
            yield _Found(
                "correction",
                [stored.record.id for stored in group],
                [f"gitbrain remember {o} --from {last.id} -- {shlex.quote(t)}" for o, t in options.items()],
            )


def _duplicates(view: View, may_lag: bool) -> Iterator[_Found]:
    wanted = Filter(except_types=("episode",))
    present, key = set(_columns(view, "id, fingerprint", wanted)), "".join(view.ids[:1])
    may_lag = may_lag and len(present) > _QUICKLY_SEARCHED
    if key not in _last_search or not (may_lag or present <= _last_search[key][0]):
        _last_search[key] = present, view.ask(partial(_alike_pairs, wanted), view.own)
    ids = {id for id, _ in present}
    # Each is offered once, against the latest that it resembles.
    for old, new in reversed(dict(pair for pair in _last_search[key][1] if ids.issuperset(pair)).items()):
        yield _Found("duplicate", [old, new], [f"gitbrain edit {new} --supersedes {old}"])


def _alike_pairs(wanted: Filter, caches: list[Cache]) -> list[tuple[str, str]]:
    ids, settings, titles, texts = [], [], [], []
    for record in (stored.record for cache in caches for stored in cache.select(*wanted.sql(), _OLDEST_FIRST)):
        ids.append(record.id)
        settings.append((record.fields.get("scope"), record.fields.get("rule")))
        titles.append(packed(words if len(words := terms.gist(record.title)) > 1 else ()))
        texts.append(packed(set(f"{record.title} {record.body[:1000]}".casefold().split()) - terms.STOP_WORDS))
    pairs = sorted({*alike(titles, _DUPLICATE_FROM), *alike(texts, _DUPLICATE_FROM)})
    return [(ids[old], ids[new]) for old, new in pairs if settings[old] == settings[new] and ids[old] != ids[new]]


def _worth_publishing(view: View) -> Iterator[_Found]:
    if view.member is None or view.member.project.private:
        return
    published = {copy.record.fields["copy_of"] for copy in lessons.copies(view, live_only=False)}
    # Only one that has had an event can have risen or helped.
    for stored in _all(view, Filter(types=("pattern",)), "AND (rung IS NOT NULL OR n IN (SELECT n FROM votes))"):
        if (record := stored.record).id not in published:
            rung, has_helped = ladder.rung_of(record), any(v["kind"] == ladder.HELPED for v in ladder.votes(record))
            if rung != ladder.DISPUTED and (rung != ladder.STATED or has_helped):
                yield _Found("publish", [record.id], [f"gitbrain publish {record.id} --why TEXT"])


def _unused(view: View) -> Iterator[_Found]:
    """A rule is obeyed without a word, so silence says nothing of it."""
    long_ago = dates.stamp(datetime.now(UTC) - timedelta(days=UNUSED_DAYS))
    for id, affirmed in _columns(view, "id, affirmed", Filter(except_types=_STANDING_TYPES)):
        if affirmed < long_ago:
            yield _Found(
                "unused", [id], [f"gitbrain confirm {id} --evidence TEXT", f"gitbrain retract {id} --why TEXT"]
            )
