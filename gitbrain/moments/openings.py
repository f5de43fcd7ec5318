"""What a session or a subagent is told as it starts."""

from collections.abc import Callable, Sequence
from contextlib import suppress

from gitbrain.moments.brief import Brief, compose, for_subagent
from gitbrain.moments.moment import SUBAGENT, Moment
from gitbrain.moments.offers import MOMENT_BUDGET
from gitbrain.past import logs, shown, upkeep
from gitbrain.projects.view import View


def opening(view: View, moment: Moment, render: Callable[[Brief], str], most_bytes: int, news: Sequence[str]) -> str:
    """The brief, within the host's cap. A subagent gets only what binds it."""
    if moment.kind == SUBAGENT:
        return _for_subagent(view, moment, render)
    budget = min(view.home.setting("brief-budget"), most_bytes)

    def size(brief: Brief) -> int:
        text = render(brief)
        return max(len(text), len(text.encode()) * budget // most_bytes + 1)

    brief = compose(view, budget, size, news=news)
    text = render(brief)
    with suppress(OSError):
        logs.expire(view.home)
        upkeep.wish_if_behind(view)
        shown.begin(view, moment.to, [entry.id for entry in brief.entries], len(text), is_resumed=moment.is_resumed)
    return text


def _for_subagent(view: View, moment: Moment, render: Callable[[Brief], str]) -> str:
    brief = for_subagent(view, MOMENT_BUDGET, lambda brief: len(render(brief)))
    if not brief.entries:
        return ""
    text = render(brief)
    with suppress(OSError):
        if view.member and not shown.claim(view, moment.to, SUBAGENT, [entry.id for entry in brief.entries], len(text)):
            return ""
    return text
