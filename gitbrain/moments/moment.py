"""What has just happened in an agent's session, in terms that no host owns."""

from collections.abc import Sequence
from typing import NamedTuple

from gitbrain.past.shown import Listener

START, SUBAGENT, PROMPT, TOOL = "start", "subagent", "prompt", "tool"
# At these a host takes no context, so they are only noted.
EDIT, REPLY, COMPACT, END = "edit", "reply", "compact", "end"


class Moment(NamedTuple):
    kind: str
    to: Listener
    text: str = ""
    """What the user typed, what the agent replied, or what a command printed."""
    command: str = ""
    has_failed: bool | None = False
    """None where the host does not say."""
    directory: str = ""
    """Where relative paths start."""
    read: Sequence[str] = ()
    edited: Sequence[str] = ()
    opens_session: bool = False
    is_resumed: bool = False
