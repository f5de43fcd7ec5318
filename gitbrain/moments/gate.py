"""The memories that bear on a prompt strongly enough to be shown unasked."""

import re
from collections.abc import Container
from functools import partial

from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.memory import files
from gitbrain.memory.recall import entries_for
from gitbrain.projects.view import View
from gitbrain.records.entry import Entry

MOST = 3
_CANDIDATES = 12
_EFFORT = 4000
_BEYOND_CHANCE = 1.2
_PROMPT_WIDTH = 2000
_OF_PROMPT, _OF_TITLE, _OF_BEST = 0.6, 0.5, 0.6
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


def strong_matches(view: View, subject: str, wanted: Filter, shown: Container[str]) -> list[Entry]:
    """The schemas of the files that it names come first."""
    wanted = view.once_each(wanted, view.areas)
    ranked = view.ask(
        partial(ranking.search, text=subject, wanted=wanted, limit=_CANDIDATES, effort=_EFFORT, reader=view.ids)
    )
    strong = [hit for hit in ranked.hits if hit.score >= _OF_BEST * ranked.hits[0].score and _is_strong(hit, ranked)]
    found = [*files.schemas_named(view, subject, wanted, _CANDIDATES), *entries_for(view, strong, subject)]
    return list({entry.id: entry for entry in found if entry.id not in shown}.values())[:MOST]


def _is_strong(hit: ranking.Hit, ranked: ranking.Ranked) -> bool:
    """It holds most of what the prompt says, or the prompt holds much of its title, or its rare words."""
    held = {word: rarity for word, (bit, rarity) in ranked.words.items() if hit.covers & bit}
    title = terms.gist(hit.stored.record.title)
    in_title = title & terms.gist(" ".join(held))
    # Words that more than a few memories would hold together by chance single none out.
    if not (in_title or len(held) > 2) or sum(held.values()) < ranking.rarity_of(ranked.searched, MOST) - 1e-9:
        return False
    everything = sum(rarity for _, rarity in ranked.words.values())
    is_most = sum(held.values()) >= _OF_PROMPT * everything and len(held) >= min(2, len(ranked.words))
    telling = [rarity for word, rarity in held.items() if terms.gist(word) & title]
    singles_out = len(telling) > 1 and sum(telling) >= ranking.rarity_of(ranked.searched, 1) * _BEYOND_CHANCE
    return is_most or (len(in_title) > 1 and (singles_out or len(in_title) >= _OF_TITLE * len(title)))
