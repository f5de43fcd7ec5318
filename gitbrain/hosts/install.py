"""Connect gitbrain to a host, or disconnect it. Every file is worked out before any is written."""

import copy
import json
import os
import re
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from gitbrain.base import durable
from gitbrain.base.errors import BadInput, Refused, Unreadable
from gitbrain.base.text import digest
from gitbrain.home.home import Home
from gitbrain.hosts import commands, configs, wiring
from gitbrain.hosts.catalog import HOSTS
from gitbrain.hosts.commands import NAME, Launch
from gitbrain.hosts.configs import Data
from gitbrain.hosts.wiring import Places
from gitbrain.projects import paths
from gitbrain.projects.view import View

_SEAL = "written by gitbrain; an edited copy is left alone"
_LEFT_TO_DO = {
    "codex": "Start Codex and trust the new hooks with /hooks. It skips them until then.",
    "gemini": "Gemini starts MCP servers only in folders that you trust.",
    "hermes": "Where Hermes does not say which directory a session is in (editors, the gateway, and the desktop app "
    "with no folder open), gitbrain needs a pin: `gitbrain install hermes --pin DIR`.",
}
_LEFT_TO_DO_IN_PROJECT = {
    "claude": "Approve the gitbrain server when Claude Code asks.",
    "codex": "Codex reads these files only in a project that you trust.",
    "copilot": "Copilot reads these files only in a folder that you trust.",
    "gemini": "Confirm the project's hooks when Gemini asks.",
}


class FileChange(NamedTuple):
    path: str
    before: bytes | None
    after: bytes | None
    details: list[str]
    """Each setting that comes or goes. No other setting is shown, since it may hold a secret."""

    @property
    def action(self) -> str:
        return "create" if self.before is None else "remove" if self.after is None else "change"


class Plan(NamedTuple):
    files: list[FileChange]
    notes: list[str]
    pin: str | None
    originals: dict[str, Any]
    """By the hash of each file's path: the empty or default values that install replaced, for uninstall to put back.

    None if install created the file.
    """
    switched_off: Sequence[str] = ()


def plan_install(view: View, host: str, *, in_project: bool, pin: str | None, unpin: bool) -> Plan:
    project = _project_root(view) if in_project else None
    where = wiring.places(host, project)
    if project and pin:
        raise BadInput(
            "usage",
            "A pin is a path of this machine, which a project's files must not hold.",
            "Leave out --project or --pin.",
        )
    pin = _pinnable(view, pin) if pin else None if unpin or project else pin_of(host, where)
    plan = _plan(
        view.home, host, where, commands.from_anywhere("project") if project else commands.from_here(pin), project
    )
    notes = [_LEFT_TO_DO.get(host), *(_notes_for_a_project(host) if project else ())]
    off = wiring.switched_off(host, *(read(path) | _planned(plan, path) for path in where[:2]))
    if pin:
        notes.append(
            f"Pinned to {pin}. Every session that is in no other project, whatever it is about and whoever is in it, "
            "reads that project's memories, has its prompts kept as recaps, and stores there. --unpin ends this."
        )
    return plan._replace(notes=[*plan.notes, *filter(None, notes)], pin=pin, switched_off=off)


def _notes_for_a_project(host: str) -> Iterator[str | None]:
    yield _LEFT_TO_DO_IN_PROJECT.get(host)
    yield "These files can be committed. They look for gitbrain on PATH, and the hooks do nothing where it is missing."
    if not shutil.which(NAME):
        yield "gitbrain is not on your PATH. Install it with `pipx install` or `uv tool install`."
    if os.environ.get("GITBRAIN_HOME"):
        yield "GITBRAIN_HOME is not written into them, so start the host with it set."


def plan_uninstall(view: View, host: str, *, in_project: bool) -> Plan:
    project = _project_root(view) if in_project else None
    return _plan(view.home, host, wiring.places(host, project), None, project)


def apply(home: Home, plan: Plan) -> None:
    if plan.originals != _originals(home):
        home.prepare()
        durable.replace(_originals_path(home), json.dumps(plan.originals).encode())
    for change in plan.files:
        # A link, as into a dotfiles repository, stays a link.
        path = os.path.realpath(change.path)
        if durable.read_bytes(path) != change.before:
            raise Refused("changed-meanwhile", f"{change.path} has just been changed.", "Run this again.")
        if change.after is not None:
            durable.replace(
                path, change.after, mode=None if change.before is None else stat.S_IMODE(os.stat(path).st_mode)
            )
        else:
            os.remove(path)
    for folder in sorted({os.path.dirname(change.path) for change in plan.files if change.after is None}, reverse=True):
        if os.path.basename(folder) in (NAME, wiring.SECOND_PLUGIN):
            shutil.rmtree(os.path.join(folder, "__pycache__"), ignore_errors=True)
        with suppress(OSError):
            while re.fullmatch(
                rf"{NAME}[\w-]*|skills|plugins|hooks|opencode|\.(agents|config|github|{'|'.join(HOSTS)})",
                os.path.basename(folder),
            ):
                os.rmdir(folder)
                folder = os.path.dirname(folder)


def read(path: str) -> Data:
    return configs.load(path, durable.read_bytes(path) or b"")


def pin_of(host: str, where: Places) -> str | None:
    hooks = wiring.hook_commands(host, read(where.hooks)).values()
    server = wiring.server_words(wiring.server_entry(host, read(where.server)) or {})
    pins = filter(None, (commands.option_in(words, "--pin") for words in (*hooks, server)))
    return next(map(os.path.normpath, pins), None)


def sealed(path: str, text: str) -> bytes:
    seal = f"{_SEAL} ({digest(text)})"
    comment = {".md": "<!-- {} -->", ".js": "// {}"}.get(os.path.splitext(path)[1], "# {}")
    return f"{text}{comment.format(seal)}\n".encode()


def is_unedited(path: str, content: bytes) -> bool:
    content = content.replace(b"\r\n", b"\n")
    return sealed(path, content.decode(errors="replace").rstrip("\n").rpartition("\n")[0] + "\n") == content


def _plan(home: Home, host: str, where: Places, launch: Launch | None, project: str | None) -> Plan:
    plan = Plan([], [], None, _originals(home))
    changes, own = wiring.changes(host, where), wiring.own_files(host, where)
    for path in [*dict(changes), *own]:
        if project and paths.within(project, path) is None:
            raise Refused(
                "symlink", f"{path} leads out of the project.", "Make it a real file, or leave out --project."
            )
    others = (other for other in wiring.SHARING_SKILLS if other != host and host in wiring.SHARING_SKILLS)
    if not launch and any(
        NAME.encode() in (durable.read_bytes(wiring.places(o, project).hooks) or b"") for o in others
    ):
        del own[where.skill]  # They read the same file.
    for path, text in own.items():
        before, after = durable.read_bytes(path), sealed(path, text) if launch else None
        if before is not None and not is_unedited(path, before):
            plan.notes.append(f"{path} was edited, and is left as it is. Delete it to have gitbrain's.")
        elif (before and before.replace(b"\r\n", b"\n")) != after:
            plan.files.append(FileChange(path, before, after, []))
    for path in dict(changes):
        plan.files.extend(_revise(path, [change for at, change in changes if at == path], launch, plan.originals))
    if host == "claude" and project:
        # Release 0.1.0 put a project's hooks here.
        local = os.path.join(project, ".claude", "settings.local.json")
        plan.files.extend(_revise(local, [partial(wiring.hooks, host)], None, plan.originals))
    return plan


def _revise(path: str, changes: list[wiring.Change], launch: Launch | None, originals: Data) -> Iterator[FileChange]:
    before = durable.read_bytes(path)
    old = configs.load(path, before or b"")
    new, bare = copy.deepcopy(old), copy.deepcopy(old)
    try:
        for change in changes:
            change(new, launch)
            change(bare, None)
    except Unreadable as error:
        raise configs.unusable(path, str(error)) from None
    is_wired = _leaves(bare) != _leaves(old)
    if launch and not is_wired and _leaves(new) != _leaves(old):
        originals[digest(path)] = None if before is None else _hollow(old, new)
    elif not launch and not is_wired:
        return
    elif not launch:
        original = originals.pop(digest(path), {})
        new = _restored(_pruned(new, old), original or {})
        is_ours = original is None or NAME in (os.path.basename(os.path.dirname(path)), Path(path).stem)
        if is_ours and new.keys() <= {"version"} and not os.path.islink(path):
            yield FileChange(path, before, None, [])
            return
    if new != old:
        yield FileChange(
            path, before, configs.revised(path, before or b"", new), list(filter(None, _differences(old, new, "")))
        )


def _leaves(data: Any) -> Any:
    """The data less its empty parts."""
    if isinstance(data, dict):
        return {key: kept for key, value in data.items() if (kept := _leaves(value)) not in (None, "", [], {})}
    return data


def _hollow(old: Data, new: Data) -> Data:
    """The old values, empty or default, that installing overwrites."""
    found = {}
    for key in old.keys() & new.keys():
        if old[key] != new[key] and (not old[key] or isinstance(old[key], str)):
            # YAML's bare "memory:" loads here as empty text, which would be wrong to write back.
            found[key] = {} if old[key] == "" and isinstance(new[key], dict) else old[key]
        elif isinstance(old[key], dict) and (inner := _hollow(old[key], new[key])):
            found[key] = inner
    return found


def _pruned(new: Data, old: Data) -> Data:
    """Without what uninstalling has emptied."""
    kept = {}
    for key, value in new.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            value = _pruned(value, old[key])
        if value not in ([], {}):
            kept[key] = value
        elif key in old and not old[key]:
            kept[key] = old[key]
    return kept


def _restored(data: Data, hollow: Data) -> Data:
    inner = {
        key: _restored(data[key], value)
        for key, value in hollow.items()
        if {type(value), type(data.get(key))} == {dict}
    }
    return data | {key: value for key, value in hollow.items() if key not in data} | inner


def _differences(old: Any, new: Any, at: str) -> Iterator[str]:
    if isinstance(old or {}, dict) and isinstance(new or {}, dict) and not at.endswith(NAME):
        for key in (old or {}) | (new or {}):
            yield from _differences((old or {}).get(key), (new or {}).get(key), f"{at}.{key}".lstrip("."))
    elif old != new and not new:
        yield f"- {at}"
    elif isinstance(new, list) and (added := [item for item in new if item not in (old or ())]) != new:
        yield (
            f"+ {at}: {json.dumps(added, ensure_ascii=False)}"
            if added
            else (f"- gitbrain's entry in {at}" if old != new else "")
        )
    elif old != new:
        changed = {k: v for k, v in new.items() if v != old.get(k) and k != "env"} if old and at.endswith(NAME) else new
        yield f"+ {at}: {json.dumps(changed, ensure_ascii=False)}"


def _planned(plan: Plan, path: str) -> Data:
    return next((configs.load(path, change.after or b"") for change in plan.files if change.path == path), {})


def _project_root(view: View) -> str:
    if view.is_nowhere:
        view.require_member()
    return view.resolution.place.directory


def _pinnable(view: View, given: str) -> str:
    return _project_root(view.at(os.path.join(view.directory, os.path.expanduser(given))))


def _originals(home: Home) -> Data:
    with suppress(ValueError):
        return dict(json.loads(durable.read_bytes(_originals_path(home)) or b"{}"))
    return {}


def _originals_path(home: Home) -> str:
    return os.path.join(home.state, "installed.json")
