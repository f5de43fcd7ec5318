"""Write a text file back the way that it was saved."""

import codecs
import re


def encode_like(original: bytes, text: str) -> bytes:
    """Encode `text` with the byte order mark and line ends that the file had."""
    line_end = re.search(rb"\r\n|\r|\n", original)
    mark = codecs.BOM_UTF8 if original.startswith(codecs.BOM_UTF8) else b""
    return mark + text.encode().replace(b"\n", line_end[0] if line_end else b"\n")
