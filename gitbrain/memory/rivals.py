"""Two live memories on one subject that nobody has linked. gitbrain cannot judge which is right, so it shows both."""

from collections.abc import Sequence
from functools import partial

from gitbrain.cache import cues
from gitbrain.cache.filters import Filter
from gitbrain.cache.questions import Cache
from gitbrain.cache.rows import Stored
from gitbrain.memory.provenance import file_of
from gitbrain.memory.recall import snippet
from gitbrain.projects.view import View
from gitbrain.records.entry import Listed
from gitbrain.records.kinds.memory import Memory
from gitbrain.records.record import Record
from gitbrain.records.results import Hit

_COSINE, _CLOSE_COSINE = 0.18, 0.75
_OF_THE_NEAREST = 0.7
_RULING_MARGIN, _REMARK_MARGIN, _DOCUMENT_MARGIN = 1.15, 1.3, 2.5
"""How far a rival must stand above other memories. A long text shares rare words with many."""
_RULINGS = ("decision", "constraint", "directive")
_REMARK_CHARACTERS = 250
_LONGEST_CHAIN, _LEADING_HITS = 2, 3


def of(cache: Cache, stored: Stored, *, only_later: bool = False) -> list[Stored]:
    """Its rivals, the likeliest first. As a rule, two rivals are each other's nearest neighbour."""
    record = stored.record
    if stored.status != "live" or record.fields.get("type") == "episode":
        return []
    is_remark, is_ruling = len(record.body) <= _REMARK_CHARACTERS, record.fields.get("type") in _RULINGS
    margin = (
        _RULING_MARGIN if is_remark and is_ruling else _REMARK_MARGIN if is_remark or is_ruling else _DOCUMENT_MARGIN
    )
    near = cues.neighbours(cache, record, margin)

    def is_returned(one: cues.Neighbour) -> bool:
        if is_remark and one.cosine >= _CLOSE_COSINE:
            return True
        others = (other.stored.record for other in cues.neighbours(cache, one.stored.record, 1))
        return record.id in [other.id for other in others if may_clash(one.stored.record, other)][: 1 + is_ruling]

    near = [one for one in near if may_clash(record, one.stored.record)]
    return [
        one.stored
        for one in near
        if one.cosine >= max(_COSINE if one.shared > 1 else 2 * _COSINE, _OF_THE_NEAREST * near[0].cosine)
        and (not only_later or cache.is_later(one.stored, stored))
        and is_returned(one)
    ]


def may_clash(one: Record, other: Record) -> bool:
    """False if they are linked or say the same, or if one is of another scope, or merely another part of one source."""
    first, second = one.fields, other.fields
    links = {id for fields in (first, second) for name in ("supersedes", "holds_with") for id in fields.get(name, ())}
    wider, narrower = sorted(f"{fields.get('scope', '')}:".lstrip(":") for fields in (first, second))
    return not (
        links & {one.id, other.id}
        or one.fingerprint == other.fingerprint
        or not narrower.startswith(wider)
        or first.get("origin") != second.get("origin")
        or "episode" in (first.get("type"), second.get("type"))
        or are_sections_of_one_file(one, other)
        or ("imported" in first and "imported" in second and first["created"] == second["created"])
    )


def are_sections_of_one_file(one: Record, other: Record) -> bool:
    first, second = (record.fields.get("imported", "") for record in (one, other))
    return "#" in first and "#" in second and file_of(first) == file_of(second)


def _later(cache: Cache, id: str) -> list[Stored]:
    def ids() -> list[str]:
        return [one.record.id for stored in cache.with_id(id)[:1] for one in of(cache, stored, only_later=True)[:1]]

    return [stored for rival in cache.kept(("later rival", id), ids) for stored in cache.with_id(rival)[:1]]


def mark(view: View, entries: Sequence[Listed]) -> dict[str, Memory]:
    """Tell each memory of its later rival. Returns those rivals, by the earlier one's id."""
    found = {}
    for entry in entries:
        areas = [area for area in view.areas if area.label == entry.project]
        areas = areas or [area for area in view.neighbours if area.label == entry.project]
        for later in view.gather(partial(_later, id=entry.id), areas) if isinstance(entry, Memory) else ():
            found[entry.id] = rival = view.entry(later).of(Memory)
            entry.of(Memory).later_rival, rival.earlier_rival = dated(rival), dated(entry.of(Memory))
    return found


def later_first(view: View, hits: Sequence[Hit], wanted: Filter | None, limit: int) -> list[Hit]:
    """The first `limit` hits, with each one's later rival just before it, if that is a hit too or is `wanted`."""
    by_id = {hit.entry.id: hit for hit in hits}
    placed: dict[tuple[str, str], Hit] = {}

    def place(hit: Hit, steps: int) -> None:
        key = hit.entry.project, hit.entry.path or hit.entry.id
        if key in placed or len(placed) == limit:
            return
        is_ruling, is_remark = hit.entry.type in _RULINGS, len(hit.entry.body) <= _REMARK_CHARACTERS
        # Looking takes a millisecond, which a long text far down a list is not worth.
        is_worth_it = steps < _LONGEST_CHAIN and (len(placed) < _LEADING_HITS or is_remark or is_ruling)
        rival = mark(view, [hit.entry]).get(hit.entry.id) if is_worth_it else None
        # Nor does the rival of a lesser result push a real match off a full page. It is only named.
        has_room = len(hits) < limit or not placed or is_ruling or hit.reason is not None
        if rival and (own := by_id.get(rival.id)):
            own.entry.of(Memory).earlier_rival = rival.earlier_rival
            place(own._replace(score=hit.score), steps + 1)
        elif rival and wanted and has_room and _passes(view, rival, wanted):
            place(Hit(rival, snippet(rival, []), hit.score, hit.score is not None, reason=hit.reason), steps + 1)
        if len(placed) < limit:
            placed[key] = hit

    for hit in hits:
        place(hit, 0)
    return list(placed.values())


def _passes(view: View, entry: Memory, wanted: Filter) -> bool:
    return wanted == Filter() or view.count(wanted._replace(ids=(entry.id,))) > 0


def dated(entry: Memory) -> dict[str, object]:
    return entry.in_short() | {"created": entry.created}
