"""Values from the vault, where they turn up in other text.

People keep settings in the vault too: a user name, a bucket, a region. Ordinary text is full of those,
so a value is left alone if it reads as a name, and is taken for a secret otherwise.
"""

import re
from collections.abc import Container, Iterator, Sequence

from gitbrain.records.redact import Span, values

_HOST = r"(?:localhost|[0-9]{1,3}(?:\.[0-9]{1,3}){3}|(?:[a-z0-9-]+\.)+(?:[a-z]{2,3}|local|internal|cloud|test))"
_EMAIL = rf"(?:[a-z0-9._+-]{{1,30}}|[A-Za-z._-]{{1,30}})@{_HOST}"
_SETTINGS = (
    # A host, or a URL with neither a login nor a query.
    rf"(?:[a-z0-9+]+://[a-z0-9.-]+|{_HOST}|[a-z-]+(?=:[0-9]{{2,5}}$))(?::[0-9]{{2,5}})?(?:/[\w./-]*)?"
    # A path, a date, or a cloud region.
    r"|(?:~|\.{0,2})/[\w.-]+/[\w./-]*|(?:~|\.{0,2})/[a-z._-]+|[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"|[a-z]+(?:-gov)?-(?:north|south|east|west|central){1,2}-?[0-9](?:-?[a-z])?"
)
# These tell a name such as shop-static-assets or web-prod-2 from a passphrase.
_NAMING_WORDS = frozenset(
    """prod production staging stage dev development test qa sandbox api app web db database service server cluster
    worker queue bucket assets static uploads media backup backups logs user bot ci src docs config""".split()
)
_NUMBER_IN_NAME = r"v?[0-9]{1,2}|s3|ec2|k8s"
# Anything longer is more likely several words run together.
_LONGEST_WORD = 14
_LONGEST_NAME = 200
# Longer than a record's id, which is generated too.
_SHORTEST_UNMISTAKABLE = 10
# These end in a letter or digit, yet a new word follows them: \n, %3D, a colour code, and the -p of -pVALUE.
_BEFORE_A_WORD = r"(?:\\[nrt]|%[0-9A-Fa-f]{2}|\[[0-9;]*m|(?<!\S)-[A-Za-z])\Z"


def find(
    text: str, known: Sequence[str], credentials: Container[str], *, is_structural: bool = False
) -> Iterator[Span]:
    """`is_structural` text, such as an author or a path, loses only a value that cannot be part of a name."""
    for value in known:
        if value not in text or (value not in credentials and _is_name(value)):
            continue
        is_unmistakable = _is_unmistakable(value)
        if is_structural and not is_unmistakable:
            continue
        start = text.find(value)
        while start >= 0:
            end = start + len(value)
            if is_unmistakable or _is_whole(text, start, end):
                yield start, end, "vault"
                start = text.find(value, end)
            else:
                start = text.find(value, start + 1)


def _is_name(spelling: str) -> bool:
    if len(spelling) > _LONGEST_NAME:
        return False
    value = _unescaped(spelling)
    if re.fullmatch(_EMAIL, value):
        return True
    if values.is_random(value):
        return False
    if re.fullmatch(_SETTINGS, value):
        return True
    if re.search(r"(?i)passw|secret", value):
        return False
    parts = re.split(r"[-_./ ]", value)
    if _NAMING_WORDS.isdisjoint(map(str.lower, parts)):
        return len(parts) <= 2 and "/" not in value and all(map(_is_word, parts))
    return len(parts) <= 5 and all(_is_word(part) or re.fullmatch(_NUMBER_IN_NAME, part) for part in parts)


def _unescaped(spelling: str) -> str:
    """The vault also gives each value as a URL and as JSON would spell it."""
    from urllib.parse import unquote

    return re.sub(r"\\u([0-9a-f]{4})", lambda escape: chr(int(escape[1], 16)), unquote(spelling))


def _is_word(part: str) -> bool:
    is_cased_as_a_word = part.islower() or part.istitle() or part.lower() in _NAMING_WORDS
    return part.isalpha() and is_cased_as_a_word and len(part) <= _LONGEST_WORD


def _is_unmistakable(value: str) -> bool:
    """Whether a value is generated or holds symbols, and so cannot turn up inside a word or a path by chance."""
    return len(value) >= _SHORTEST_UNMISTAKABLE and (values.is_random(value) or bool(re.search(r"[^\w./ -]", value)))


def _is_whole(text: str, start: int, end: int) -> bool:
    if _is_inside_a_word(text, end):
        return False
    return not _is_inside_a_word(text, start) or bool(re.search(_BEFORE_A_WORD, text[max(0, start - 12) : start]))


def _is_inside_a_word(text: str, position: int) -> bool:
    """Only ASCII counts, because some scripts put no space between words."""
    pair = text[max(0, position - 1) : position + 1]
    return len(pair) == 2 and pair.isascii() and pair.isalnum()
