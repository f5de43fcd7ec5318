"""Set, list, read and remove secrets. A record holds a name and a ciphertext."""

import re
from collections.abc import Iterator
from contextlib import suppress

from gitbrain.base.errors import BadInput, GitbrainError, Refused
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.rows import Stored
from gitbrain.doctor.findings import Finding
from gitbrain.home import vaultkey
from gitbrain.home.brain import Area
from gitbrain.projects.view import View
from gitbrain.projects.writer import write
from gitbrain.records.kind import GLOBAL
from gitbrain.records.kinds.secret import SECRET, Secret
from gitbrain.records.record import Record, derived_id, new_id, new_record
from gitbrain.records.results import Written

MAX_BYTES = 65_536


def put(view: View, name: str, value: bytes, *, to_global: bool) -> Written:
    check_name(name)
    if not value or b"\0" in value:
        raise BadInput("bad-value", "A secret is not empty, and holds no NUL.", "Type it at the prompt, or pipe it in.")
    if len(value) > MAX_BYTES:
        raise Refused("too-large", "A secret has up to 64 KB.", "Keep the file elsewhere, and its key here.")
    beside = _stored(view, view.common if to_global else view.own)
    for stored in [stored for stored in beside if stored.record.title == name] or beside[:1]:
        _open(view, stored)  # Fails with a wrong key, so that secrets are never sealed with two different keys.
    sealed = vaultkey.seal(view.home, value)
    stale = view.ask(lambda caches: [cache.area for cache in caches if cache.holds_text(value.strip())])
    written = _store(view, name, sealed, to_global)
    # Rebuild any cache that holds the value, so that a record containing it is served redacted, with a warning.
    for area in stale:
        view.scan_again(area, from_scratch=True)
    return written


def _store(view: View, name: str, sealed: str, to_global: bool) -> Written:
    with write(view, to_global=to_global) as writer:
        for stored in writer.find(Filter(SECRET, live_only=False, parent=name)):
            return writer.finish("edit", writer.revise(stored, lambda record: _renewed(record, sealed)))
        # Two machines that set one name make one record.
        id = derived_id(writer.area.key, "secret", name)
        return writer.store(
            SECRET,
            new_record({"id": new_id() if writer.is_purged(id) else id, "title": name, "sealed": sealed}, ""),
        )


def listed(view: View) -> list[Secret]:
    found = [view.entry(stored).of(Secret) for stored in _stored(view, view.own + view.common)]
    own = {secret.title for secret in found if secret.project != GLOBAL}
    for secret in found:
        secret.shadowed = secret.project == GLOBAL and secret.title in own
    return found


def value_of(view: View, name: str) -> bytes:
    stored = _named(view, name, view.own + view.common)[0]
    if stored.record.events("conflict"):
        view.context.warn(
            f"Two machines set {name} at once, and this is one of the two values. Set it again to settle it."
        )
    return _open(view, stored)


def check(view: View) -> Iterator[Finding]:
    """For doctor: whether this machine can open them."""
    with suppress(GitbrainError):
        for stored in _stored(view, view.own + view.common):
            try:
                _open(view, stored)
            except GitbrainError as error:
                yield Finding(
                    "vault", error.message, error.hint, "problem" if error.code == "damaged-secret" else "notice"
                )
                return


def remove(view: View, name: str, *, from_global: bool) -> None:
    doomed = _named(view, name, view.common if from_global else view.own)
    with write(view, to_global=from_global) as writer:
        for stored in doomed:
            writer.remove(stored)
        writer.commit("remove", f"{doomed[0].record.id} {name}")


def check_name(name: str) -> None:
    # The error does not quote the name: the user may have typed NAME=value by mistake.
    if not re.fullmatch("[A-Za-z_][A-Za-z0-9_]{0,99}", name):
        raise BadInput(
            "bad-name", "A secret's name is that of an environment variable.", "Give it alone, as in API_KEY."
        )


def _stored(view: View, areas: list[Area]) -> list[Stored]:
    return view.stored(Filter(SECRET), areas, Order.BY_PARENT)


def _named(view: View, name: str, areas: list[Area]) -> list[Stored]:
    check_name(name)
    if found := [stored for stored in _stored(view, areas) if stored.record.title == name]:
        return found
    raise GitbrainError(
        "not-found",
        f"There is no secret {name} there.",
        "See `gitbrain secret list` for the names, and which are --global.",
    )


def _open(view: View, stored: Stored) -> bytes:
    return vaultkey.unseal(view.home, stored.record.title, stored.record.fields.get("sealed", ""))


def _renewed(record: Record, sealed: str) -> Record:
    """A new value also settles a conflict between two old ones."""
    return record.updated(sealed=sealed, events=None, status=None)
