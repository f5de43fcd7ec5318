"""config.yaml: this machine's id and settings."""

import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.base.errors import BadInput, Unreadable
from gitbrain.records.fields import clean_field, read_switch

MIN_BUDGET = 200


class Setting(NamedTuple):
    help: str
    read: Callable[[Any], Any]
    default: Any


def _name(value: Any) -> str:
    name = " ".join(str(clean_field("author", value)).split())
    if not name or len(name) > 100 or not name.replace("\u200d", "").isprintable() or "<" in name or ">" in name:
        raise Unreadable("expected a name of up to 100 characters, without < or >")
    return name


def _names(value: Any) -> list[str]:
    return [_name(name) for name in (value if isinstance(value, list) else str(value).split(",")) if name]


def _at_least(minimum: int) -> Callable[[Any], int]:
    def read(value: Any) -> int:
        text = str(value).strip()
        if not (text.isascii() and text.isdigit() and len(text) < 10 and int(text) >= minimum):
            raise Unreadable(f"expected a whole number, {minimum} or more, in digits only")
        return int(text)

    return read


def _switch(value: Any) -> bool:
    return bool(read_switch(str(value)))


def _date_order(value: Any) -> str:
    word = str(value).strip().lower()
    if word not in ("dmy", "mdy", "locale"):
        raise Unreadable("expected dmy, mdy or locale")
    return word


def _template(value: Any) -> str:
    text = str(value).strip()
    if "{project}" not in text or not text.isprintable() or not re.match(r"[/~]|[^-/][^/]*:", text):
        raise Unreadable(
            "expected a URL or absolute path with {project} in it, such as git@example.com:me/{project}-brain"
        )
    return text


def _paths(value: Any) -> list[str]:
    paths = [str(path).strip() for path in (value if isinstance(value, list) else [value])]
    if not all(os.path.isabs(os.path.expanduser(path)) for path in paths):
        raise Unreadable("expected a list of absolute paths")
    return paths


def _model(value: Any) -> str:
    text = str(value).strip()
    is_folder = os.path.isabs(os.path.expanduser(text)) and text.isprintable()
    if not (is_folder or re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", text)):
        raise Unreadable("expected a name such as Xenova/all-MiniLM-L6-v2, or a folder's absolute path")
    return text


SETTINGS = {
    "author": Setting("the name on your records and commits", _name, None),
    "aliases": Setting("other author names that are also you, separated by commas", _names, []),
    "brief-budget": Setting("the most characters in a brief", _at_least(MIN_BUDGET), 6000),
    "recall-limit": Setting("how many results recall shows", _at_least(1), 10),
    "semantic": Setting("recall by meaning too; turning it on downloads the model", _switch, False),
    "semantic-model": Setting("its Hugging Face name, or a folder", _model, "Xenova/all-MiniLM-L6-v2"),
    "date-order": Setting("how to read 01/06: dmy, mdy, or locale", _date_order, "locale"),
    "auto-sync": Setting("sync in the background after writes and with a brief", _switch, False),
    "remote-template": Setting("the remote for each own brain that has none: a URL with {project}", _template, ""),
    "sync-timeout": Setting("the most seconds that one fetch or push may take", _at_least(1), 120),
    "recap-days": Setting("how long session recaps are kept; 0 keeps none, and reads no transcript", _at_least(0), 30),
    "past": Setting("search agents' transcripts and git's commits; false deletes the index", _switch, True),
    "nudges": Setting("suggest remembering, after a fix or a correction", _switch, True),
    "ignored": Setting("the directories that are never served or recorded; see `gitbrain ignore`", _paths, []),
}


def setting(key: str) -> Setting:
    if key not in SETTINGS:
        raise BadInput("unknown-setting", f"There is no setting {key!r}.", f"Settings: {', '.join(SETTINGS)}.")
    return SETTINGS[key]


def canonical(key: str) -> str:
    return key.lower().replace("_", "-")


def parse(content: bytes) -> dict[str, Any]:
    from gitbrain.records import recordfile

    values = {}
    for written, value in recordfile.load_settings(content).items():
        key = canonical(written)
        if value in (None, ""):
            continue
        try:
            values[key] = SETTINGS[key].read(value) if key in SETTINGS else str(value)
        except Unreadable as error:
            raise Unreadable(f"{key}: {error}") from None
    return values


def revise(content: bytes, changes: dict[str, Any]) -> bytes:
    """The file with some settings changed. None removes one."""
    from gitbrain.records import recordfile

    data = recordfile.load_settings(content)
    keys = {canonical(key): key for key in data}
    for key, value in changes.items():
        if value is None:
            data.pop(keys.get(key, key), None)
        else:
            data[keys.get(key, key)] = value
    return recordfile.revise_settings(content, data)


def default_author() -> str:
    """Git's user name, which a person's machines tend to share, or else the login name."""
    import getpass

    from dulwich.config import StackedConfig

    with suppress(KeyError, OSError, ValueError):
        return _name(StackedConfig.default().get(("user",), "name").decode())
    with suppress(KeyError, OSError, ValueError):
        return _name(getpass.getuser())
    return "unknown"
