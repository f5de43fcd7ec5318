from typing import NamedTuple

FIX = "Run `gitbrain doctor --fix`."


class Finding(NamedTuple):
    check: str
    """One of files, ids, links, index, git, cache, hosts, past and vault."""
    message: str
    hint: str = FIX
    level: str = "problem"
    """A problem, a notice that needs no action, or fixed."""


def fixed(check: str, message: str) -> Finding:
    return Finding(check, message, "", "fixed")
