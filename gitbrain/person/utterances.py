"""What the user said, exactly. It is never searched, and never leaves its project."""

import re

from gitbrain.base.errors import BadInput
from gitbrain.cache.filters import Filter
from gitbrain.projects.view import View
from gitbrain.projects.writer import write
from gitbrain.records.kinds.utterance import SORTS, UTTERANCE, Utterance
from gitbrain.records.record import check_text, clean_body, new_record
from gitbrain.records.results import Page, Written

_OPENING = r"(?:^|[.!?;\n]\s*)(?:please |and |but |ok,? |so )*"
# The first sort with a matching pattern decides. What none matches is a request.
_RULES = {
    "correction": (
        r"^(?:no|wait)\b[,.!:;—-]|^(?:nope|wrong|actually|not that|revert that|undo that)\b",
        r"\b(?:that|this|it) (?:still )?(?:doesn't|didn't|does not|did not) work\b|\w, not [^\s?]+$",
        rf"{_OPENING}(?:(?:don't|dont|do not)\b(?! forget)|(?:stop|quit) \w+ing\b)",
        r"\bi (?:already |just )?(?:told you|said|meant|asked)\b|\b(?:why did you|how many times|not what i)\b",
        r"\b(?:that|this|it)(?:'s| is| was) (?:not (?:right|what|how|correct)|wrong|incorrect)\b",
        r"\byou (?:should(?:n't| not)? have|keep|forgot|broke|missed)\b|^use [^,]+(?:, not| instead of) \w+[^?]*$",
    ),
    "request": (r"^(?:please )?(?:can|could|would|will) you\b",),
    "question": (r"[?？]\s*$", r"^(?:any idea|what|why|how|where|which|who|is|are|does|did|should)\b[^.!]*$"),
    "preference": (
        r"\b(?:i|we)(?:'d| would| really| much| always| don't| do not)* (?:prefer|like|love|hate|dislike|rather)\b",
        rf"\bfrom now on\b|{_OPENING}(?:always|never|prefer|avoid|keep (?:it|answers|replies)|no \w+s in)\b",
    ),
    "decision": (
        r"\blet's (?:go with|use|stick|keep|switch|move)\b|\b(?:decided|decision|go(?:ing)? with|settled on)\b",
        r"\bwe(?:'ll| will|'re| are) (?:going to )?(?:us(?:e|ing)|stick|switch|keep|mov)|^we use\b|\w it is[.!]?$",
    ),
}


def sort_of(text: str) -> str:
    plain = text[:2000].strip().lower().replace("’", "'")
    return next((sort for sort, patterns in _RULES.items() if re.search("|".join(patterns), plain)), "request")


def capture(view: View, text: str, sort: str | None = None) -> Written:
    check_text("text", text)
    if not text.strip():
        raise BadInput("empty", "There is no text to capture.", "Give it in quotes, or - to read standard input.")
    if sort not in (None, *SORTS):
        raise BadInput("bad-value", "That is no sort.", f"Give one of: {', '.join(SORTS)}.")
    # A body loses the white space at its ends, and its carriage returns.
    draft = new_record({"sort": sort or sort_of(text), "exact": text if clean_body(text) != text else None}, text)
    with write(view) as writer:
        return writer.store(UTTERANCE, draft)


def play_back(view: View, limit: int, sort: str | None = None) -> Page[Utterance]:
    """The latest, oldest first."""
    page = view.select(Filter(UTTERANCE, parent=sort or ""), limit, view.own).of(Utterance)
    for utterance in page.entries:
        came = view.select(Filter(live_only=False, parent=utterance.id), 20, view.own).entries
        utterance.memories = [memory.in_short() for memory in came]
    return page._replace(entries=page.entries[::-1])
