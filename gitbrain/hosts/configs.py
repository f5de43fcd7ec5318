"""A host's settings file, in JSON, TOML or YAML: read as data, and written back with only the changes."""

from collections.abc import MutableMapping
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError

from gitbrain.base.errors import GitbrainError
from gitbrain.base.text import encode_like
from gitbrain.hosts import jsontext
from gitbrain.records import yamltext
from gitbrain.records.splice import splice

Data = dict[str, Any]


def load(path: str, content: bytes) -> Data:
    try:
        text = _text(content)
        if path.endswith(".toml"):
            return tomlkit.parse(text).unwrap()
        data = yamltext.load_mapping(text) if path.endswith(".yaml") else jsontext.load(text)
    except (ValueError, RecursionError, TOMLKitError) as error:
        raise unusable(path, "it is not UTF-8 text" if isinstance(error, UnicodeError) else str(error)[:200]) from None
    if not isinstance(data, dict):
        raise unusable(path, "it is not an object")
    return data


def revised(path: str, content: bytes, data: Data) -> bytes:
    try:
        if path.endswith(".toml"):
            document = tomlkit.parse(_text(content))
            _update(document, document.unwrap(), data)
            text = tomlkit.dumps(document)
            # A removed table leaves the blank line that stood before it.
            text = text if _text(content).endswith("\n\n") or not text else text.rstrip("\n") + "\n"
        else:
            text = (splice if path.endswith(".yaml") else jsontext.splice)(_text(content), data)
        result = encode_like(content, text)
    except (ValueError, TOMLKitError) as error:
        raise unusable(path, str(error)[:200]) from None
    if load(path, result) != data:
        raise unusable(path, "it is laid out in a way that cannot be edited safely")
    return result


def unusable(path: str, why: str) -> GitbrainError:
    return GitbrainError(
        "bad-host-config", f"{path} cannot be used: {why}.", "Nothing was changed. Correct it, and try again."
    )


def _text(content: bytes) -> str:
    return content.decode("utf-8-sig").replace("\r\n", "\n")


def _update(table: MutableMapping[str, Any], old: Data, new: Data) -> None:
    for key in old.keys() - new.keys():
        del table[key]
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(table[key], old[key], value)
        elif value != old.get(key):
            table[key] = value
