"""Tell a prompt that corrects the agent, or lays down a rule, from one that only asks for more work."""

import re

_LONGEST = 500
_FEWEST_WORDS = 4
_OPENING = r"(?:^|[.!?\n;:,-]\s*)(?:(?:and|but|also|please|no|again|ok|okay|hey)\W+)*"
_RULE = (
    rf"{_OPENING}(?:we |you (?:should |must )?)?(?:never|always)\b(?! ?mind)"
    r"|\bI(?: have|'ve)? (?:already |just )?(?:told you|asked you (?:not )?to)|\bhow many times\b"
    r"|\b(?:as|like) I said\b"
    r"|\bfrom now on\b|^in (?:the )?future\b|\bnext time\b|\bremember (?:that|to)\b"
    rf"|{_OPENING}(?:stop|quit) \w+ing\b"
    rf"|{_OPENING}(?:we )?(?:don.?t|do not) (?:ever |use|mock|commit|push|edit|add|touch|put|skip|run|write|call|hard)"
    r"|\b(?:we|you) (?:should|must)(?: never| always|n.?t| not)\b|\byou (?:should have|forgot to|were supposed to)\b"
)
_REBUTTAL = r"(?:no|nope|wrong|not like that|(?:that.?s|that is|this is) (?:wrong|not (?:right|correct|how|what)))\W"
_MUSING = r"\b(?:wait|let.?s|I think|maybe|for now)\b"
_PRESCRIPTION = r"\b(?:use|uses|should|must|instead|not|don.?t|belongs?|go(?:es)? in|lives? in)\b"


def is_correction(prompt: str) -> bool:
    """By its wording, in English. A long prompt is a specification, and a question is no rule."""
    if len(prompt) > _LONGEST or len(prompt.split()) < _FEWEST_WORDS:
        return False
    sentences = re.split(r"(?<=[.!?\n])\s+", prompt.strip().partition("\n\n")[0])
    statements = " ".join(sentence for sentence in sentences if not sentence.endswith("?"))
    is_rebuttal = re.match(_REBUTTAL, statements, re.I) and re.search(_PRESCRIPTION, statements, re.I)
    return bool(re.search(_RULE, statements, re.I) or (is_rebuttal and not re.search(_MUSING, statements, re.I)))
