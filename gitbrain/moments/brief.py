"""Fit the sections into a budget, so that none crowds out the others."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from typing import NamedTuple

from gitbrain.base.errors import BadInput
from gitbrain.base.text import shorten
from gitbrain.home.config import MIN_BUDGET
from gitbrain.memory import rivals
from gitbrain.moments.sections import Section, Signal, binding, gather
from gitbrain.projects.view import View
from gitbrain.records.entry import Listed
from gitbrain.records.kinds.task import Task
from gitbrain.sync import alerts
from gitbrain.tasks import reminders

_USUAL_SHARE = 500
"""Each section first fetches one item for this many characters of budget (about two lines).

Fetching more would be slow, since each memory has its refs checked for changes.
"""
_WITH_FACTS = ("task", "goal", "lead", "reading")
_TITLE_WIDTH = 240
_DETAIL_WIDTH, _RECAP_WIDTH = 160, 420
_PINNED_SHARE = 0.7


class Brief(NamedTuple):
    project: str | None
    can_write: bool
    sections: list[Section]
    omitted: int
    """All that was left out, whole sections included."""
    is_empty: bool
    """True if nothing is stored at all, not merely nothing that a brief would show."""
    lines: dict[int, str]
    """A cache of each item's rendered line, by `id(item)`, since fitting renders the brief several times."""

    @property
    def entries(self) -> list[Listed]:
        return [item for section in self.sections for item in section.items if isinstance(item, Listed)]


def rendered(view: View, budget: int | None, render: Callable[[Brief], str]) -> str:
    return render(compose(view, budget, lambda brief: len(render(brief))))


def compose(
    view: View,
    budget: int | None,
    size: Callable[[Brief], int],
    *,
    is_shown_to_agent: bool = True,
    news: Sequence[str] = (),
) -> Brief:
    """The fullest brief whose size is within the budget, its last line end included. `news` join its alerts."""
    budget = view.home.setting("brief-budget") if budget is None else budget
    if budget < MIN_BUDGET:
        raise BadInput("bad-value", f"A brief needs at least {MIN_BUDGET} characters.", "Raise --budget.")
    if is_shown_to_agent:
        alerts.ask_for_sync(view)
    chosen = _fullest(view, budget, size, lambda most: gather(view, most, news))
    shown = chosen.entries if is_shown_to_agent else []
    reminders.count_showing(view, [t.reminder_key for t in shown if isinstance(t, Task) and t.reminder_key])
    return chosen


def for_subagent(view: View, budget: int, size: Callable[[Brief], int]) -> Brief:
    return _fullest(view, budget, size, lambda most: binding(view, most))


def _fullest(view: View, budget: int, size: Callable[[Brief], int], fetch: Callable[[int], list[Section]]) -> Brief:
    fitted = _as_much_as_fits(view, budget, size, fetch)
    return _with_rivals(view, *fitted, budget, size)


def _with_rivals(view: View, brief: Brief, sections: list[Section], budget: int, size: Callable[[Brief], int]) -> Brief:
    """Name each shown memory's later rival in its line, and put that first if it is in the same section."""
    # Recent is newest first, so a later rival would be above it anyway.
    older = brief._replace(sections=[section for section in brief.sections if section.name != "recent"])
    if not (later := rivals.mark(view, older.entries)):
        return brief
    reordered = []
    for section in sections:
        order = {item.id: float(place) for place, item in enumerate(section.items) if isinstance(item, Listed)}
        for earlier, rival in later.items():
            if earlier in order and rival.id in order:
                order[rival.id] = min(order[rival.id], order[earlier] - 0.5)
        places = [order.get(item.id, n) if isinstance(item, Listed) else n for n, item in enumerate(section.items)]
        items = [item for _, item in sorted(zip(places, section.items, strict=True), key=lambda pair: pair[0])]
        reordered.append(section._replace(items=items))
    return _fit(view, reordered, budget, size)


def _as_much_as_fits(
    view: View, budget: int, size: Callable[[Brief], int], fetch: Callable[[int], list[Section]]
) -> tuple[Brief, list[Section]]:
    """Also returns the sections that it was cut from."""
    most = budget // _USUAL_SHARE + 1
    while True:
        sections = fetch(most)
        abridged = [_abridged(section, budget) for section in sections]
        chosen = _fit(view, abridged, budget, size)
        # If a section showed all that was fetched for it and has more, fetch more and fit again.
        given = {section.name: len(section.items) for section in sections}
        if most > budget or not any(s.omitted and len(s.items) == given[s.name] >= most for s in chosen.sections):
            return chosen, abridged
        most *= 4


def _fit(view: View, sections: list[Section], budget: int, size: Callable[[Brief], int]) -> Brief:
    total = sum(section.total for section in sections)
    turns = _turns(sections, budget)
    is_empty = not sections and not view.ask(lambda caches: any(cache.kinds_held() for cache in caches))
    lines: dict[int, str] = {}

    def first(count: int) -> Brief:
        taken = turns[:count]
        cut = [section._replace(items=section.items[: taken.count(place)]) for place, section in enumerate(sections)]
        return Brief(
            view.name,
            not view.is_nowhere,
            [section for section in cut if section.items],
            total - count,
            is_empty,
            lines,
        )

    return first(bisect_right(range(1, len(turns) + 1), budget - 1, key=lambda count: size(first(count))))


def _abridged(section: Section, budget: int) -> Section:
    """Shorten the items, and drop those that could not fit even with the budget to themselves."""
    items: list[Listed | Signal] = []
    used = 0
    # More that is pinned fits as titles alone.
    is_crowded = section.name == "pinned" and section.total * _USUAL_SHARE / 2 > budget * _PINNED_SHARE
    for item in section.items:
        if isinstance(item, Listed):
            title = shorten(item.title, min(_TITLE_WIDTH, budget // 6))
            # An untitled memory's title is the start of its body.
            detail = item.body.lstrip("# ").removeprefix(item.title) if not item.title.endswith("…") else ""
            width = min(_RECAP_WIDTH, budget // 5) if item.kind == "recap" else min(_DETAIL_WIDTH, budget // 20)
            item = item.reworded(
                title=title,
                body=shorten(detail.strip() or item.why or "", width) if width > 30 and not is_crowded else "",
            )
        items.append(item)
        used += _size(item)
        if used > budget:
            break
    return section._replace(items=items)


def _turns(sections: list[Section], budget: int) -> list[int]:
    """The order in which sections get an item, as their indexes. Next is always the one with the least text so far.

    What is pinned has a head start of most of the budget.
    """
    turns = []
    for place, section in enumerate(sections):
        used = -budget * _PINNED_SHARE if section.name == "pinned" else 0
        for item in section.items:
            turns.append((used, place))
            used += _size(item)
    return [place for _, place in sorted(turns)]


def _size(item: Listed | Signal) -> int:
    return (
        len(item.text + item.command)
        if isinstance(item, Signal)
        else 14 + len(item.title + item.body) + (40 if item.kind in _WITH_FACTS else 0)
    )
