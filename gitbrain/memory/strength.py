"""The memories that bear on a prompt strongly enough to be shown unasked."""

from functools import partial

from gitbrain.cache import ranking, terms
from gitbrain.cache.filters import Filter
from gitbrain.memory import files
from gitbrain.memory.recall import hits_for
from gitbrain.projects.view import View
from gitbrain.records.results import Hit

MOST = 3
"""How many are shown for one prompt."""
_CANDIDATES = 12
_EFFORT = 4000
_BEYOND_CHANCE = 1.2
_OF_PROMPT, _OF_TITLE, _OF_BEST = 0.6, 0.5, 0.6


def strong_matches(view: View, subject: str, wanted: Filter) -> list[Hit]:
    """The schemas of the files that it names come first."""
    wanted = view.once_each(wanted, view.areas)
    ranked = view.ask(
        partial(ranking.search, text=subject, wanted=wanted, limit=_CANDIDATES, effort=_EFFORT, reader=view.ids)
    )
    near_best = (match for match in ranked.matches if match.score >= _OF_BEST * ranked.matches[0].score)
    strong = [match for match in near_best if _is_strong(match, ranked)]
    found = [*files.schemas_named(view, subject, wanted, _CANDIDATES), *hits_for(view, strong, subject)]
    return list({hit.entry.id: hit._replace(loose=False) for hit in found}.values())


def _is_strong(match: ranking.Match, ranked: ranking.Ranked) -> bool:
    """True if the memory holds most of the prompt, or the prompt holds half its title or its title's rare words."""
    held = {word: rarity for word, (bit, rarity) in ranked.words.items() if match.covers & bit}
    title = terms.gist(match.stored.record.title)
    in_title = title & terms.gist(" ".join(held))
    # Too weak: under three words with none in the title, or words that over MOST memories would share by chance.
    if not (in_title or len(held) > 2) or sum(held.values()) < ranking.rarity_of(ranked.searched, MOST) - 1e-9:
        return False
    everything = sum(rarity for _, rarity in ranked.words.values())
    is_most = sum(held.values()) >= _OF_PROMPT * everything and len(held) >= min(2, len(ranked.words))
    telling = [rarity for word, rarity in held.items() if terms.gist(word) & title]
    singles_out = len(telling) > 1 and sum(telling) >= ranking.rarity_of(ranked.searched, 1) * _BEYOND_CHANCE
    return is_most or (len(in_title) > 1 and (singles_out or len(in_title) >= _OF_TITLE * len(title)))
