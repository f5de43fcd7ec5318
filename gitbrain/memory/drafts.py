"""Check what a caller gives for a memory, before anything is created."""

import os
import re
from typing import Any

from gitbrain.base import dates
from gitbrain.base.errors import BadInput, Refused, Unreadable
from gitbrain.base.system import real_path
from gitbrain.projects.view import View
from gitbrain.records.fields import Fields, split_ref
from gitbrain.records.kind import GLOBAL
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.kinds.utterance import UTTERANCE
from gitbrain.records.record import Record, check_text, new_record

_LEVELS = ("low", "medium", "high")


def checked_fields(view: View, given: dict[str, Any], *, in_global: bool) -> Fields:
    """Type and check the values that were given. None means not given; empty means cleared."""
    fields: Fields = {}
    for name, value in given.items():
        if value in (None, ()):
            continue
        value = list(value) if isinstance(value, tuple) else value
        check_text(name, value)
        try:
            fields[name] = MEMORY.clean(name, value)
        except Unreadable as error:
            raise BadInput("bad-value", f"Cannot use this {error}.", "See `gitbrain remember --help`.") from None
    if fields.get("type") and not re.fullmatch(r"\w[\w-]{0,39}", fields["type"]):
        raise BadInput("bad-value", "A type is one word.", "Try fact, decision, constraint, gotcha or pattern.")
    if fields.get("scope") == GLOBAL:
        hint = "To store it for every project, use `remember --global` (in a tool, is_global), with no scope."
        raise BadInput("bad-value", "A scope named global would stay inside this project.", hint)
    if fields.get("confidence") not in (None, ""):
        fields["confidence"] = _confidence(str(fields["confidence"]))
    if "refs" in fields:
        fields["refs"] = [relative_ref(view, ref) for ref in fields["refs"] if ref]
    if fields.get("rule") and fields.setdefault("type", "directive") != "directive":
        raise BadInput("usage", "Only a directive has a rule.", "Leave out --type, or --rule.")
    if fields.get("prompted_by"):
        if in_global:
            raise BadInput("usage", "The user's words stay in their project.", "Leave out --from, or --global.")
        fields["prompted_by"] = view.locate(fields["prompted_by"], UTTERANCE).record.id
    if "supersedes" in fields:
        fields["supersedes"] = list(dict.fromkeys(_superseded(view, id, in_global) for id in fields["supersedes"]))
    if "holds_with" in fields:
        fields["holds_with"] = list(dict.fromkeys(view.locate(id).record.id for id in fields["holds_with"]))
        if set(fields["holds_with"]) & set(fields.get("supersedes", ())):
            raise BadInput("usage", "A memory cannot both replace another and hold with it.", "Leave one out.")
    return fields


def past_moment(view: View, text: str) -> str:
    """A date as `created` stores it. A whole day is midnight UTC, which reads as that day in every zone."""
    bound = view.clock.read_bound(str(text))
    if bound.moment > dates.now():
        raise BadInput("bad-date", f"{text} is in the future.", "Give the day when it was learned, or leave it out.")
    return f"{bound.day}T00:00:00Z" if bound.day else bound.moment


def require_rule(record: Record) -> Record:
    if record.fields.get("type") != "directive":
        return record.updated(rule=None)
    if "rule" not in record.fields:
        raise BadInput("usage", "A directive needs a rule.", "Add --rule must, never, prefer or avoid.")
    return record


def draft_from_text(text: str, body: str = "", **fields: Any) -> Record:
    """A pasted paragraph keeps its line breaks: the first line is the title, and the rest joins the body."""
    check_text("text", [text, body])
    title, _, rest = text.strip().replace("\r\n", "\n").partition("\n")
    draft = new_record({"title": title, **fields}, "\n\n".join(filter(None, (rest, body))))
    if not draft.title and not draft.body:
        raise BadInput("empty", "There is no text to store.", "Give it in quotes, or - to read standard input.")
    return draft


def relative_ref(view: View, ref: str) -> str:
    """A URL as it is; a path from the project's root, so that it means the same on every machine."""
    if re.match(r"[A-Za-z][\w+.-]+://", ref):
        return ref
    root = view.resolution.place.directory
    here = os.path.realpath(view.directory)
    file = split_ref(ref)[0]
    # From a subfolder, people give paths from there or from the root.
    from_root = not os.path.lexists(os.path.join(here, file)) and os.path.lexists(os.path.join(root, file))
    folder, name = os.path.split(os.path.normpath(os.path.join(root if from_root else here, ref)))
    path = os.path.join(real_path(folder), name)
    if not (path + os.sep).startswith(os.path.join(root, "")):
        raise Refused(
            "ref-outside",
            f"{ref} is outside the project.",
            "Give a path inside it or a URL, or use --source.",
        )
    return os.path.relpath(path, root).replace(os.sep, "/")


def _confidence(text: str) -> str | float:
    if text in _LEVELS:
        return text
    if match := re.fullmatch(r"([0-9]*\.?[0-9]+)(%?)", text):
        number = round(float(match[1]) / (100 if match[2] else 1), 3)
        if number <= 1:
            return number
    raise BadInput(
        "bad-value", f"{text[:40]!r} is not a confidence.", "Give low, medium, high, or a number from 0 to 1."
    )


def _superseded(view: View, id: str, in_global: bool) -> str:
    old = view.locate(id)
    view.require_owner(old)
    if (old.area.key == GLOBAL) != in_global:
        place = "not global" if in_global else "global"
        raise Refused(
            "other-area",
            f"{old.record.id} is {place}, and a memory supersedes only those stored beside it.",
            "Leave out --global." if in_global else "Add --global to correct it for every project.",
        )
    return old.record.id
