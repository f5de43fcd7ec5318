"""doctor's checks on the hosts that gitbrain is installed in."""

import os
import shutil
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from gitbrain.base import durable
from gitbrain.base.errors import GitbrainError
from gitbrain.base.system import real_path
from gitbrain.doctor.findings import Finding
from gitbrain.home.home import Home
from gitbrain.hosts import commands, install, wiring
from gitbrain.hosts.catalog import HOSTS
from gitbrain.hosts.hook import last_run_path
from gitbrain.projects.view import View


def check(view: View) -> Iterator[Finding]:
    roots: list[str | None] = [None]
    with suppress(GitbrainError):
        if view.resolution.place.directory != os.path.expanduser("~"):
            roots.append(view.resolution.place.directory)
    for host in HOSTS:
        for root in roots[: 1 if host == "hermes" else 2]:
            where = wiring.places(host, root)
            if any(commands.NAME.encode() in _content(path) for path in where[:2]):
                try:
                    yield from _check(view.home, host, where, in_project=root is not None)
                except GitbrainError as error:
                    yield Finding("hosts", error.message, "Correct it.")


def _content(path: str) -> bytes:
    with suppress(OSError):
        return durable.read_bytes(path) or b""
    return b""


def _check(home: Home, name: str, where: wiring.Places, *, in_project: bool) -> Iterator[Finding]:
    hint = f"Run `gitbrain install {name}{' --project' if in_project else ''}`."
    host, settings = HOSTS[name], install.read(where.server)
    hooks, server = wiring.hook_commands(name, install.read(where.hooks)), wiring.server_entry(name, settings)
    if not hooks and not server:
        return
    faults = [f"no {event} hook" for event in host.events if event not in hooks]
    for why in wiring.switched_off(name, settings, install.read(where.hooks)):
        yield Finding("hosts", f"{host.title} cannot use all of gitbrain: {why}.", "Change that, or uninstall.")
    if name != "hermes" and not server:
        faults.append("no MCP server")
    if not wiring.is_current(name, settings, install.read(where.hooks), in_project=in_project):
        faults.append("the wiring of an older release")
    programs = {program for words in hooks.values() for program in commands.programs_in(words)}
    programs |= {*wiring.server_words(server)[:1]} if server else set()
    gone = (program for program in sorted(programs) if not (shutil.which(program) or os.path.isfile(program)))
    faults += (f"a command that is gone, {program}" for program in gone)
    if (pin := install.pin_of(name, where)) and not os.path.isdir(pin):
        yield Finding("hosts", f"{host.title} is pinned to a directory that is gone.", hint.replace("`.", " --unpin`."))
    for path, text in wiring.own_files(name, where).items():
        content = durable.read_bytes(path)
        if content is None or (
            install.is_unedited(path, content) and content.replace(b"\r\n", b"\n") != install.sealed(path, text)
        ):
            faults.append(f"{'no' if content is None else 'an outdated'} {os.path.basename(path)}")
    if faults:
        yield Finding("hosts", f"{host.title} has {', '.join(faults)}.", hint)
    homes = {
        real_path(commands.option_in(words, "--home") or os.path.expanduser("~/.gitbrain")) for words in hooks.values()
    }
    if homes - {home.path} and not in_project:
        yield Finding(
            "hosts", f"{host.title} uses another gitbrain home, {min(homes)}.", f"To use this one: {hint}", "notice"
        )
    elif hooks:
        runs = ", ".join(f"{event} {_when(last_run_path(home, name, event))}" for event in hooks)
        yield Finding("hosts", f"{host.title}'s hooks last ran in a project: {runs}.", "", "notice")


def _when(path: str) -> str:
    return f"{datetime.fromtimestamp(os.path.getmtime(path)):%Y-%m-%d %H:%M}" if os.path.exists(path) else "never"
