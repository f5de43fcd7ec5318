"""The text that a hook adds to a model's context."""

from gitbrain.home import wishes
from gitbrain.moments import offers
from gitbrain.moments.moment import END, PROMPT, START, SUBAGENT, Moment
from gitbrain.output.offers import for_agent
from gitbrain.past import shown
from gitbrain.projects.view import View

_BYTES_FOR_AN_OFFER = 2500


def context_for(view: View, moment: Moment, most_bytes: int, news: list[str]) -> str:
    """A prompt also brings the brief where the host could not take it earlier."""
    if moment.kind == END:
        wishes.at_session_end([area.brain for area in view.own + view.common])
        return ""
    parts = []
    is_late = moment.kind == PROMPT and (moment.opens_session or shown.so_far(view, moment.to).needs_brief)
    if moment.kind in (START, SUBAGENT) or is_late:
        from gitbrain.moments.openings import opening
        from gitbrain.output import briefs

        room = most_bytes - _BYTES_FOR_AN_OFFER if is_late else most_bytes
        parts.append(opening(view, moment, briefs.for_agent, room, news))
    offers.note(view, moment)
    parts.append(offers.offer(view, moment, for_agent))
    return "\n".join(filter(None, parts))
