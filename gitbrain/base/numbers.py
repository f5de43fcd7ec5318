"""Numbers as people type them."""

import math
import re

from gitbrain.base.errors import Unreadable


def read_number(text: str) -> float:
    text = re.sub(r"(?<=\d)[ _'\xa0\u202f](?=\d{3}(?!\d))", "", text.strip().replace("\u2212", "-"))
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text):
        raise Unreadable(f"{text} could be {text.replace(',', '')} or {text.replace(',', '.')}")
    if re.fullmatch(r"[-+]?\d{1,3}(,\d{3})+\.\d+|[-+]?\d{1,3}(,\d{3}){2,}", text):
        text = text.replace(",", "")
    elif re.fullmatch(r"[-+]?([1-9]\d{0,2}(\.\d{3})+|\d+),\d+|[-+]?[1-9]\d{0,2}(\.\d{3}){2,}", text):
        text = text.replace(".", "").replace(",", ".")
    if not re.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?", text) or not math.isfinite(float(text)):
        raise Unreadable(f"{text[:40]!r} is not a finite number")
    if text.lstrip("+-").isdigit() and int(text) != int(float(text)):
        raise Unreadable(f"{text[:40]} has more digits than can be kept exactly")
    return float(text)


def plain(number: float) -> float | int:
    """20, not 20.0."""
    return int(number) if number == int(number) and abs(number) <= 2**53 else number
