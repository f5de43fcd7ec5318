"""Working memory for one session. It outlives a compaction, and is never committed."""

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.past import logs
from gitbrain.projects.view import View
from gitbrain.projects.writer import settled_member
from gitbrain.records.record import check_text

MAX_KEY, MAX_VALUE, MAX_KEYS = 100, 20_000, 200


def values(view: View) -> dict[str, str]:
    found = {event["key"]: event.get("value") for event in logs.of_this_session(view, "key")}
    return {key: value for key, value in found.items() if value}


def get(view: View, key: str) -> str:
    if (value := values(view).get(key.strip())) is None:
        raise GitbrainError("not-found", "This session's scratch has no such key.", "See `gitbrain scratch list`.")
    return value


def put(view: View, key: str, value: str) -> list[str]:
    """An empty value removes the key. Returns the kinds of secret that were kept out."""

    key = key.strip()
    check_text("text", [key, value])
    if not 0 < len(key) <= MAX_KEY or not key.isprintable():
        raise BadInput("bad-value", f"A key is one line of 1 to {MAX_KEY} characters.", "Try plan.")
    present = values(view)
    if len(value) > MAX_VALUE or (value and key not in present and len(present) >= MAX_KEYS):
        message = f"Scratch holds {MAX_KEYS} values of up to {MAX_VALUE:,} characters."
        raise Refused("too-large", message, "Store it with `gitbrain remember`, or set a key to nothing to remove it.")
    settled_member(view)
    logs.expire(view.home)
    redactor = view.context.redactor()
    ((key, value),) = redactor.value({key: value}).items()
    logs.append(view, {"key": key, "value": value})
    return sorted(redactor.found)
