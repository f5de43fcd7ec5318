"""What a prompt or a question is about."""

import re

from gitbrain.cache import terms

_PROMPT_WIDTH = 4000
# What people say to steer an agent, whatever the subject.
_CHAT = frozenset(
    """actually add ahead alright anything back better carry change changes check code continue cool done dont else
    everything explain fine finish fix get give go going good got great hello help hey hi hmm ill im instead keep
    know let lets lgtm like look looks make maybe need needs next nice nope nothing now ok okay one perfect please
    proceed redo rest retry right run see show something sounds start still stop sure take tell thank thanks thing
    things think try undo use wait want way well work works write yeah yep yes""".split()
)


def subject_of(prompt: str) -> str:
    """The prompt less its small talk. Empty for one such as "ok, go on", or a host's own /command."""
    words = re.sub(r"^\s*/[\w:-]+(?=\s|$)", "", prompt[:_PROMPT_WIDTH]).encode(errors="replace").decode().split()
    kept = [word for word in words if re.sub(r"\W", "", word.lower()) not in _CHAT]
    return " ".join(kept) if any(len(word) > 1 or not word.isascii() for word in terms.gist(" ".join(kept))) else ""
