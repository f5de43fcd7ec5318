"""Finders of secrets in text. Each module has a `find` that yields where one family of them stands.

Nearly all text holds none, so no pattern is compiled or run until a cheap test says that it could match.
"""

ALLOW_MARK = "gitbrain:allow"

# The start, the end and the kind of a secret.
Span = tuple[int, int, str]

_ALPHANUMERIC = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789"
_TOKEN_BYTES = _ALPHANUMERIC + b"_-.~:|%+/="
_SEPARATORS = bytes(range(128)).translate(None, _ALPHANUMERIC)
# Tables for bytes.translate. The first turns each byte of a token into "a".
_IN_TOKEN = bytes.maketrans(_SEPARATORS + _TOKEN_BYTES, b" " * len(_SEPARATORS) + b"a" * len(_TOKEN_BYTES))
_ONLY_ALPHANUMERIC = bytes.maketrans(_SEPARATORS, b" " * len(_SEPARATORS))
_LONG_RUN = b"a" * 20


class Text:
    """A text, with the forms of it in which the finders look for hints."""

    __slots__ = ("long_text", "long_words", "lowered", "written")

    def __init__(self, written: str) -> None:
        # One byte for each character, so that a position is the same in every form.
        encoded = written.encode("ascii", "replace")
        self.written = written
        self.lowered = encoded.lower().decode()
        self.long_words = _long_words(written, encoded.translate(_IN_TOKEN))
        self.long_text = " ".join(self.long_words.values())


def words_of(text: str) -> list[str]:
    """The runs of ASCII letters and digits, found several times faster than a pattern would."""
    return text.encode("ascii", "replace").translate(_ONLY_ALPHANUMERIC).decode().split()


def _long_words(text: str, in_token: bytes) -> dict[int, str]:
    """The runs of characters that are long enough to hold a token, by where they start. Most notes have none."""
    words, end = {}, 0
    in_token += b" "
    while (start := in_token.find(_LONG_RUN, end)) >= 0:
        end = in_token.find(b" ", start)
        # The letter of an escape such as \n is no part of the word after it.
        if text[start] in "nrt" and text.endswith("\\", 0, start):
            start += 1
        words[start] = text[start:end]
    return words
