"""This machine's age key, which lies outside every brain."""

import glob
import json
import os
import re
import stat
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError, how_to_install
from gitbrain.home.home import Home
from gitbrain.records.kinds.secret import SECRET

_CREDENTIAL_TITLE = rb"(?im)^title:.*(?:pass(?:word|wd|phrase)?|pwd?|secret|token|key)\W*$"
_LEAST_LINE = 40
"""A line of a multi-line secret is redacted on its own from this length. Shorter ones are usually boilerplate."""
_HEADING = "# gitbrain's vault key. Without it no secret can be read. Keep a copy, and never commit it.\n"


def seal(home: Home, value: bytes) -> str:
    """Encrypt a value. The result is hexadecimal, so it fits one line and is never mistaken for a token."""
    return str(_age().encrypt(value, [_identities(home, may_create=True)[0].to_public()]).hex())


def unseal(home: Home, name: str, sealed: str) -> bytes:
    age = _age()
    try:
        return bytes(age.decrypt(bytes.fromhex(sealed), _identities(home, may_create=False)))
    except (age.DecryptError, ValueError, OSError) as error:
        if "No matching keys" not in str(error):
            hint = "Restore its file with `gitbrain undo --apply` or git, or remove it and set it again."
            raise GitbrainError("damaged-secret", f"The stored {name} is damaged.", hint) from None
        hint = f"Add the key of the machine that set it to {home.key_path}. Nothing was changed."
        raise GitbrainError("wrong-key", f"This machine's key does not open {name}.", hint) from None


def known_values(home: Home) -> dict[str, bool]:
    """The spellings of every secret that this machine can decrypt, longest first, for the redactor to look for.

    Each maps to whether its name marks it as a credential, as DB_PASSWORD does and DB_HOST does not.
    """
    found: dict[str, bool] = {}
    with suppress(GitbrainError, OSError):
        age, identities = _age(), _identities(home, may_create=False)
        for path in _secret_files(home):
            content = durable.read_bytes(path) or b""
            is_credential = re.search(_CREDENTIAL_TITLE, content) is not None
            for sealed in re.findall(rb"[0-9a-f]{200,}", content):
                with suppress(age.DecryptError, ValueError, OSError):
                    for spelling in _spellings(os.fsdecode(age.decrypt(bytes.fromhex(sealed.decode()), identities))):
                        found[spelling] = found.get(spelling) or is_credential
    return {spelling: found[spelling] for spelling in sorted(found, key=len, reverse=True)}


def _spellings(value: str) -> set[str]:
    """The forms in which a value may appear in text. Empty for one such as 5432 or postgres, which is too common."""
    value = value.strip()
    if re.fullmatch(r"(?s).{0,5}|[A-Za-z][a-z]{0,9}|[0-9.]{0,7}", value):
        return set()
    lines = {line.strip() for line in value.splitlines() if len(line.strip()) >= _LEAST_LINE}
    return {value, json.dumps(value)[1:-1], quote(os.fsencode(value), safe=""), *lines}


def _identities(home: Home, *, may_create: bool) -> list[Any]:
    age, path = _age(), home.key_path
    if may_create and not os.path.lexists(path):
        home.prepare()
        with home.names_lock():
            # Make no key if secrets exist: the user will copy their key over it, losing whatever it had sealed.
            if not os.path.lexists(path) and not any(_secret_files(home)):
                durable.replace(path, f"{_HEADING}{age.x25519.Identity.generate()}\n".encode(), mode=0o600)
    content = durable.read_bytes(path)
    if content is None:
        hint = f"Copy {os.path.basename(path)} from the machine that set them to {path}. Nothing was changed."
        raise GitbrainError("no-key", "There are secrets, but this machine has no key.", hint)
    if stat.S_IMODE(os.stat(path).st_mode) & 0o077:
        os.chmod(path, 0o600)
    lines = (line.strip().lstrip("\ufeff") for line in content.decode(errors="replace").splitlines())
    try:
        if identities := [age.x25519.Identity.from_str(line) for line in lines if line and line[0] != "#"]:
            return identities
    except age.IdentityError:
        pass
    raise GitbrainError("bad-key", f"{path} is not an age key.", "Copy it again. Nothing was changed.")


def _secret_files(home: Home) -> Iterator[str]:
    areas = ("shared/global", "shared/projects/*", "own/*/projects/*")
    folders = (path for area in areas for path in glob.glob(f"{glob.escape(home.path)}/{area}/{SECRET.folder}"))
    return (os.path.join(parent, name) for folder in folders for parent, _, names in os.walk(folder) for name in names)


def _age() -> Any:
    try:
        import pyrage
    except ImportError:
        hint = how_to_install("vault")
        raise GitbrainError("no-vault", "The vault needs pyrage, which is not installed.", hint) from None
    return pyrage
