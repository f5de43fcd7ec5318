"""The pairs of memories that say the same, or that may clash."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from gitbrain.cache import terms
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.questions import Cache
from gitbrain.memory import rivals
from gitbrain.projects.view import View
from gitbrain.records.record import Record
from gitbrain.trust import corrections
from gitbrain.trust.likeness import alike, packed

_DUPLICATE_FROM = 0.8
_QUICKLY_SEARCHED, _LATEST_WRITTEN = 1000, 200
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
    for stored in cache.find(_WANTED):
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


def _judged(old: Record, new: Record) -> Pair:
    """Two are duplicates only if one has all the other's words, and they agree in every number, name and negation."""
    texts = [f"{one.title}\n{one.body[:5000]}" for one in (old, new)]
    before, now = terms.gists(texts)
    particulars = [sorted({word.casefold() for word in re.findall(_NAME_OR_NUMBER, text)}) for text in texts]
    senses = [sorted(word.casefold() for word in re.findall(_TURNS_THE_SENSE, text)) for text in texts]
    orders = [[word for word in terms.words(one.title) if word not in terms.STOP_WORDS] for one in (old, new)]
    shared = [[word for word in some if word in orders[0] and word in orders[1]] for some in orders]
    words = [set(terms.words(text)) for text in texts]
    stem_of = terms.stems(words[0] ^ words[1])
    added = [word for word, stem in stem_of.items() if stem in before ^ now]
    agree = (
        all(word in other.casefold() for some, other in zip(particulars, texts[::-1], strict=True) for word in some)
        and re.findall(r"\d+", old.title) == re.findall(r"\d+", new.title)
        and {*re.findall(r"\d+", texts[0])} == {*re.findall(r"\d+", texts[1])}
        and senses[0] == senses[1]
        and old.fields.get("rule") == new.fields.get("rule")
        and shared[0] == shared[1]
        # An added "rarely" or "stopped" is no mere detail.
        and not any(word.endswith(("ly", "ed")) for word in added)
    )
    fuller = None if not agree else new.id if before <= now else old.id if now <= before else None
    return Pair(old.id, new.id, fuller, "imported" in old.fields and "imported" in new.fields)
