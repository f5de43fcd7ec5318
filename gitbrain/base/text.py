"""Small operations on text: fold it, shorten it, hash it, and write it back as it was saved."""

import codecs
import re
import unicodedata
from _blake2 import blake2b  # hashlib's own, without the 4 ms that hashlib spends loading OpenSSL

_ACCENTS = (
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u00ad\u200b-\u200f\ufe00-\ufe0f"
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7"  # Hebrew vowel and chant marks
    "\u0610-\u061a\u061c\u0640\u064b-\u065f\u0670\u06d6-\u06ed\u08d3-\u08ff"  # Arabic's, and its stretching stroke
    "\u0730-\u074a]"  # Syriac's
)
_STROKES = str.maketrans({"ø": "o", "Ø": "O", "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ı": "i", "’": "'"})
# Arabic letters that keyboards and languages spell in two ways.
_STROKES |= {0x671: "\u0627", 0x6CC: "\u064a", 0x649: "\u064a", 0x6A9: "\u0643"}


def encode_like(original: bytes, text: str) -> bytes:
    """Encode `text` with the byte order mark and line ends that the file had."""
    line_end = re.search(rb"\r\n|\r|\n", original)
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode().replace(b"\n", line_end[0] if line_end else b"\n")


def fold(text: str) -> str:
    """Drop accents and other differences that nobody means when searching. Case is kept."""
    if text.isascii():
        return text
    plain = re.sub(_ACCENTS, "", unicodedata.normalize("NFKD", text)).translate(_STROKES)
    return unicodedata.normalize("NFC", plain)


def shorten(text: str, width: int) -> str:
    """The text on one line, cut at a word if it is too wide."""
    line = " ".join(text[: width * 8].split())
    if len(line) <= width and len(text) <= width * 8:
        return line
    cut = line[: width - 1]
    return (cut.rpartition(" ")[0] if " " in cut[width // 2 :] else cut) + "…"


def digest(text: str) -> str:
    return blake2b(text.encode(errors="surrogatepass"), digest_size=8).hexdigest()
