"""The pairs of memories that say the same, or that may clash."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitbrain.cache import terms
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.questions import Cache
from gitbrain.memory import rivals
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry
from gitbrain.records.kinds.memory import hold_together
from gitbrain.records.record import Record
from gitbrain.trust import corrections
from gitbrain.trust.likeness import alike, packed

_DUPLICATE_FROM = 0.8
_QUICKLY_SEARCHED, _LATEST_WRITTEN = 1000, 200
_MOST_COMPARED = 20_000
MOST_OF_IMPORTS = 5
_WANTED = Filter(except_types=("episode",))
_TURNS_THE_SENSE = (
    r"(?i)\b(?:no|not|nor|never|none|cannot|without|only|before|after|more|less|on|off|stop|avoid|but|if|unless|until"
    r"|except|seldom|was|were|may|might)\b|n['’]t\b|[<>≤≥≠]=?|!="
)
_NAME_OR_NUMBER = r"\w*\d[\w.]*\w|\d|`[^`]+`|\w+(?:[_./]\w+)+|\w+[A-Z]\w*|(?<=[\w,] )[A-Z]\w*"


class Pair(NamedTuple):
    old: str
    new: str
    fuller: str | None
    """For duplicates, the one that says all that the other does. None for rivals."""
    is_imported: bool


_last_search: dict[str, tuple[set[tuple[str, str]], list[Pair]]] = {}
"""For each project, the memories that a server last searched, and the pairs that it found."""


def pairs(view: View, may_lag: bool) -> list[Pair]:
    """The latest first. `may_lag` makes do with this process's last search, in a large project."""
    present = {(one.id, one.fingerprint) for one in view.gather(lambda cache: cache.outlines(_WANTED), view.own)}
    key = "".join([view.home.path, *view.ids[:1]])
    may_lag = may_lag and len(present) > _QUICKLY_SEARCHED
    if key not in _last_search or not (may_lag or present <= _last_search[key][0]):
        _last_search[key] = present, view.gather(_alike, view.own)
    ids = {id for id, _ in present}
    settled = set(view.gather(Cache.holding_together, view.own))
    # Two corrections of one memory are listed as a conflict.
    settled.update((one.record.id, other.record.id) for one, other in corrections.pairs(view))
    found = [*reversed(_last_search[key][1]), *view.gather(_latest_rivals, view.own)]
    # Each is offered once, against the latest that it resembles.
    first: dict[str, Pair] = {}
    for pair in found:
        if {pair.old, pair.new} <= ids and settled.isdisjoint([(pair.old, pair.new), (pair.new, pair.old)]):
            first.setdefault(pair.old, pair)
    of_imports = [pair for pair in first.values() if pair.is_imported]
    return [pair for pair in first.values() if not pair.is_imported] + of_imports[:MOST_OF_IMPORTS]


def _alike(cache: Cache) -> Iterator[Pair]:
    ids, settings, titles, texts = [], [], [], []
    total = cache.how_many(_WANTED)
    count = min(total, _MOST_COMPARED)
    latest_ones = cache.find(_WANTED, Order.OLDEST, count, total - count) if total > count else cache.find(_WANTED)
    for stored in (
        cache.area.brain.context.track(latest_ones, count, "Comparing") if count > _QUICKLY_SEARCHED else latest_ones
    ):
        record = stored.record
        ids.append(record.id)
        settings.append(record.fields.get("scope"))
        titles.append(record.title)
        texts.append(packed(set(f"{record.title} {record.body[:1000]}".casefold().split()) - terms.STOP_WORDS))
    gists = [packed(words if len(words) > 1 else ()) for words in terms.gists(titles)]
    found = sorted({*alike(gists, _DUPLICATE_FROM), *alike(texts, _DUPLICATE_FROM)})
    latest = {old: new for old, new in found if settings[old] == settings[new] and ids[old] != ids[new]}
    imported = set(cache.imported_ids(_WANTED))
    named = [(ids[old], ids[new]) for old, new in latest.items()]
    # Enough are kept to take the place of those that have been settled.
    chosen = [pair for pair in named if imported.issuperset(pair)][-20 * MOST_OF_IMPORTS :]
    chosen += (pair for pair in named if not imported.issuperset(pair))
    records = ([cache.with_id(id)[0].record for id in pair] for pair in chosen)
    return (_judged(*pair) for pair in records if not rivals.are_sections_of_one_file(*pair))


def _latest_rivals(cache: Cache) -> Iterator[Pair]:
    for stored in list(cache.find(_WANTED._replace(no_imports=True), Order.NEWEST, _LATEST_WRITTEN)):
        for rival in rivals.of(cache, stored):
            old, new = (stored, rival) if cache.is_later(rival, stored) else (rival, stored)
            yield _judged(old.record, new.record)


def around(view: View, id: str) -> list[list[Entry]]:
    """A live memory with each of its rivals, the earlier first. One that was restored is a rival of its correction."""
    stored = view.locate(id)
    record, area = stored.record, [stored.area]
    corrected = record.fields.get("supersedes", [])
    linked = [*corrected, *(event.get("undoes", "") for event in record.events("restored"))]
    others = view.gather(lambda cache: rivals.of(cache, stored), area)
    others += (other for its_id in linked for other in view.with_id(its_id, area)[:1] if other.status == "live")
    found = (
        [other, stored] if other.record.id in corrected else [stored, other]
        for other in others
        if not hold_together(record, other.record)
    )
    return [sorted(map(view.entry, pair), key=lambda entry: entry.created) for pair in found]


def _judged(old: Record, new: Record) -> Pair:
    """Two are duplicates only if they agree, and one has all the other's words."""
    before, now = terms.gists([_text(old), _text(new)])
    fuller = new.id if before <= now else old.id if now <= before else None
    agree = (
        _have_the_same_particulars(old, new)
        and _have_the_same_sense(old, new, before ^ now)
        and _have_the_same_order(old.title, new.title)
    )
    return Pair(old.id, new.id, fuller if agree else None, "imported" in old.fields and "imported" in new.fields)


def _have_the_same_particulars(one: Record, other: Record) -> bool:
    first, second = _text(one), _text(other)
    return (
        all(word.casefold() in second.casefold() for word in re.findall(_NAME_OR_NUMBER, first))
        and all(word.casefold() in first.casefold() for word in re.findall(_NAME_OR_NUMBER, second))
        and re.findall(r"\d+", one.title) == re.findall(r"\d+", other.title)
        and set(re.findall(r"\d+", first)) == set(re.findall(r"\d+", second))
    )


def _have_the_same_sense(one: Record, other: Record, unshared_stems: set[str]) -> bool:
    first, second = _text(one), _text(other)
    turns = [sorted(word.casefold() for word in re.findall(_TURNS_THE_SENSE, text)) for text in (first, second)]
    stem_of = terms.stems(set(terms.words(first)) ^ set(terms.words(second)))
    # An added "rarely" or "stopped" is no mere detail.
    is_qualified = any(word.endswith(("ly", "ed")) for word, stem in stem_of.items() if stem in unshared_stems)
    return turns[0] == turns[1] and one.fields.get("rule") == other.fields.get("rule") and not is_qualified


def _have_the_same_order(one: str, other: str) -> bool:
    first, second = ([word for word in terms.words(text) if word not in terms.STOP_WORDS] for text in (one, other))
    return [word for word in first if word in second] == [word for word in second if word in first]


def _text(record: Record) -> str:
    return f"{record.title}\n{record.body[:5000]}"
