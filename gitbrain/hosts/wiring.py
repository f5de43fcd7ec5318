"""Where each host keeps its settings, and what gitbrain's part of them is."""

import json
import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from gitbrain.base import resources
from gitbrain.base.errors import BadInput, Unreadable
from gitbrain.home.caller import caller_in
from gitbrain.hosts.catalog import HOSTS
from gitbrain.hosts.configs import Data

NAME = "gitbrain"
DIRECTORY_VARIABLE = "GITBRAIN_DIR"
SHARING_SKILLS = ("codex", "cursor", "gemini")
SECOND_PLUGIN = f"{NAME}-tool-results"
_HOOK_SECONDS = 30
# Not the script's path: Python exits with 2 if that is gone, which hosts take as an order to block.
_LOADER = "import sys;sys.path.append(sys.argv[1]);import client;client.main()"
# Variables that gitbrain and its background sync need. Codex passes on only those that are listed.
_FORWARDED = ["GITBRAIN_HOME", "GITBRAIN_PIN", "GITBRAIN_PROJECT", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND"]
_FORWARDED += ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"]


class Launch(NamedTuple):
    """How a host is to start gitbrain."""

    command: list[str]
    home: str | None
    pin: str | None

    def server(self) -> Data:
        arguments = [*self.command[1:], "mcp", *(["--pin", self.pin] if self.pin else [])]
        return {"command": self.command[0], "args": arguments, "env": {"GITBRAIN_HOME": self.home} if self.home else {}}

    def hook(self, host: str) -> list[str]:
        options = [
            word for name in ("home", "pin") if getattr(self, name) for word in (f"--{name}", getattr(self, name))
        ]
        if sys.platform == "win32" or host == "hermes":  # Neither has a server that listens.
            return [*self.command, "hook", host, *options]
        return [sys.executable, "-I", "-S", "-c", _LOADER, os.path.dirname(__file__), "hook", host, *options]


class Places(NamedTuple):
    server: str
    """The file with the MCP server's entry. For Hermes, which has a plugin instead, the file that selects it."""
    hooks: str
    skill: str


Change = Callable[[Data, Launch | None], None]
"""Puts gitbrain's part into a file's data, or with no launch, takes it out."""


def launch_of(pin: str | None) -> Launch:
    script = shutil.which(NAME, path=sysconfig.get_path("scripts"))
    home = os.environ.get("GITBRAIN_HOME")
    command = [script] if script else [sys.executable, "-P", "-m", NAME]
    return Launch(command, home and os.path.realpath(os.path.expanduser(home)), pin)


def places(host: str, project: str | None) -> Places:
    if project and host == "hermes":
        raise BadInput("usage", "Hermes has no settings for one project.", "To tie it to one, use --pin DIR.")
    top = project or os.path.expanduser("~")
    folder = os.path.join(project, f".{host}") if project else caller_in().folder_of(host)
    server, hooks = {
        "claude": (".claude.json", "settings.local.json" if project else "settings.json"),
        "codex": ("config.toml", "hooks.json"),
        "cursor": ("mcp.json", "hooks.json"),
        "gemini": ("settings.json", "settings.json"),
        "hermes": ("config.yaml", os.path.join("plugins", NAME, "settings.json")),
    }[host]
    if host == "claude" and (project or not os.environ.get("CLAUDE_CONFIG_DIR")):
        server = os.path.join(top, ".mcp.json" if project else server)
    skill = os.path.join(os.path.join(top, ".agents") if host in SHARING_SKILLS else folder, "skills", NAME, "SKILL.md")
    return Places(os.path.join(folder, server), os.path.join(folder, hooks), skill)


def changes(host: str, where: Places) -> list[tuple[str, Change]]:
    if host == "hermes":
        return [(where.server, _select_plugin), (where.hooks, _plugin_settings)]
    return [
        (where.server, lambda data, launch: _server(host, data, launch)),
        (where.hooks, lambda data, launch: _hooks(host, data, launch)),
    ]


def own_files(host: str, where: Places) -> dict[str, str]:
    """The files that are wholly gitbrain's, with their templates' text."""
    names = {where.skill: "agents/SKILL.md"}
    if host == "hermes":
        folder = os.path.dirname(where.hooks)
        names[os.path.join(folder, "__init__.py")] = "hermes/plugin.py"
        names[os.path.join(folder, "plugin.yaml")] = "hermes/plugin.yaml"
        second = os.path.join(os.path.dirname(folder), SECOND_PLUGIN)
        names[os.path.join(second, "__init__.py")] = "hermes/tool_results.py"
        names[os.path.join(second, "plugin.yaml")] = "hermes/tool_results.yaml"
    return {path: resources.template(name).decode() for path, name in names.items()}


def hook_commands(host: str, data: Data) -> dict[str, list[str]]:
    """The words of gitbrain's hook for each event that has one."""
    if host == "hermes":
        return {event: list(data["command"]) for event in HOSTS[host].events if data.get("command")}
    return {event: words for event, _, handler in _handlers(data) if (words := _our_words(host, handler))}


def programs_in(words: list[str]) -> list[str]:
    """What a hook's command cannot run without."""
    return [words[0], os.path.join(words[5], "client.py")] if _LOADER in words else words[:1]


def is_current(host: str, settings: Data, hook_settings: Data) -> bool:
    """False for wiring that an earlier release wrote, which works but misses moments or is slower."""
    if host == "hermes":
        return SECOND_PLUGIN in str(settings.get("plugins"))
    if host == "claude" and "alwaysLoad" not in (server_entry(host, settings) or {"alwaysLoad": True}):
        return False
    return sys.platform == "win32" or all(_LOADER in words for words in hook_commands(host, hook_settings).values())


def server_entry(host: str, data: Data) -> Data | None:
    servers = data.get("mcp_servers" if host == "codex" else "mcpServers")
    return entry if isinstance(servers, dict) and isinstance(entry := servers.get(NAME), dict) else None


def switched_off(host: str, settings: Data, hook_settings: Data) -> list[str]:
    """The user's own settings that keep gitbrain from working. They are reported, never changed."""

    def value(data: Any, path: str) -> Any:
        for key in path.split("."):
            data = data.get(key) if isinstance(data, dict) else None
        return data

    allowed, excluded = (value(settings, f"mcp.{name}") for name in ("allowed", "excluded"))
    found = {
        "disableAllHooks is true": host == "claude" and hook_settings.get("disableAllHooks") is True,
        "features.hooks is false": value(settings, "features.hooks") is False,
        "its gitbrain server is not enabled": value(settings, f"mcp_servers.{NAME}.enabled") is False,
        "hooksConfig.enabled is false": value(settings, "hooksConfig.enabled") is False,
        "mcp.allowed leaves gitbrain out": isinstance(allowed, list) and bool(allowed) and NAME not in allowed,
        "mcp.excluded names gitbrain": isinstance(excluded, list) and NAME in excluded,
        "it has another memory provider (`hermes config set memory.provider gitbrain` switches)": host == "hermes"
        and value(settings, "memory.provider") != NAME,
    }
    return [why for why, is_so in found.items() if is_so]


def option_in(words: list[str], name: str) -> str | None:
    return words[words.index(name) + 1] if name in words[:-1] else None


def _server(host: str, data: Data, launch: Launch | None) -> None:
    key = "mcp_servers" if host == "codex" else "mcpServers"
    if launch is None:
        _part(data, key, dict).pop(NAME, None)
        return
    entry, ours = _part(_part(data, key, dict), NAME, dict), launch.server()
    # Cursor starts a server anywhere. Gemini removes a variable with AUTH in its name, unless it is asked for.
    ours["env"] |= {
        "cursor": {DIRECTORY_VARIABLE: "${workspaceFolder}"},
        "gemini": {"SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"},
    }.get(host, {})
    theirs = {name: value for name, value in _part(entry, "env", dict).items() if name != "GITBRAIN_HOME"}
    ours["env"] = theirs | ours["env"]
    del entry["env"]
    entry |= {"type": "stdio"} if host in ("claude", "cursor") else {}
    if host == "claude":
        entry.setdefault("alwaysLoad", True)  # Or the tools stay behind a search.
    if host == "codex":
        ours["env_vars"] = list(dict.fromkeys([*_part(entry, "env_vars", list), *_FORWARDED]))
    entry |= {name: value for name, value in ours.items() if value}


def _hooks(host: str, data: Data, launch: Launch | None) -> None:
    events = _part(data, "hooks", dict)
    wanted = {event: _hook(host, event, launch) for event in HOSTS[host].events} if launch else {}
    # One that is right already stays where it is, since Codex trusts a hook by its place and its text.
    right = {event for event, hook in wanted.items() if hook in _part(events, event, list)}
    for event, holder, handler in list(_handlers(data)):
        if event not in right and _our_words(host, handler):
            holder.remove(handler)
            events[event] = [
                g for g in events[event] if holder or not isinstance(g, dict) or g.get("hooks") is not holder
            ]
    for event in wanted.keys() - right:
        events[event].append(wanted[event])
    if host == "cursor" and launch:
        data.setdefault("version", 1)


def _hook(host: str, event: str, launch: Launch) -> Data:
    words = launch.hook(host)
    # Every shell that hosts use on Windows takes forward slashes.
    line = (
        shlex.join(words)
        if os.sep == "/"
        else " ".join(json.dumps(word.replace("\\", "/")) if " " in word else word.replace("\\", "/") for word in words)
    )
    for_tools = {"matcher": matcher} if (matcher := HOSTS[host].matcher(event)) else {}
    if host == "cursor":
        return {"command": line, "timeout": _HOOK_SECONDS} | for_tools
    handler = {"type": "command", "command": line, "timeout": _HOOK_SECONDS * (1000 if host == "gemini" else 1)}
    return {**for_tools, "hooks": [handler]}


def _handlers(data: Data) -> Iterator[tuple[str, list[Any], Any]]:
    """Each hook, with its event and the list that holds it."""
    events = data.get("hooks")
    for event, groups in events.items() if isinstance(events, dict) else ():
        for group in groups if isinstance(groups, list) else ():
            nested = group.get("hooks") if isinstance(group, dict) else None
            yield from (
                ((event, nested, handler) for handler in nested)
                if isinstance(nested, list)
                else [(event, groups, group)]
            )


def _our_words(host: str, handler: Any) -> list[str]:
    """The command's words, if it has the form that `install` writes. Empty for a user's hook that calls gitbrain."""
    line = str(handler.get("command")) if isinstance(handler, dict) else ""
    with suppress(ValueError):
        words = shlex.split(line)
        by_python = rf"[^\0]+\0(?:-P\0-m\0{NAME}|-I\0-S\0-c\0{re.escape(_LOADER)}\0[^\0]+)"
        shape = rf"(?:[^\0]*\b{NAME}(?:\.exe)?|{by_python})\0hook\0{host}(?:\0--(?:home|pin)\0[^\0]+)*"
        return words if re.fullmatch(shape, "\0".join(words), re.IGNORECASE) else []
    return []


def _select_plugin(data: Data, launch: Launch | None) -> None:
    """Hermes takes one memory provider, so another that the user chose stays."""
    memory = _part(data, "memory", dict)
    if launch and memory.get("provider") in (None, "", "default", "builtin", "built-in", "none"):
        memory["provider"] = NAME
    elif not launch and memory.get("provider") == NAME:
        del memory["provider"]
    enabled = _part(_part(data, "plugins", dict), "enabled", list)
    if launch and SECOND_PLUGIN not in enabled:
        enabled.append(SECOND_PLUGIN)
    elif not launch and SECOND_PLUGIN in enabled:
        enabled.remove(SECOND_PLUGIN)


def _plugin_settings(data: Data, launch: Launch | None) -> None:
    data.clear()
    data |= {"command": launch.hook("hermes")} if launch else {}


def _part(data: Data, key: str, kind: type) -> Any:
    if data.get(key) in (None, ""):
        data[key] = kind()
    if not isinstance(data[key], kind):
        raise Unreadable(f"{key} is not {'a list' if kind is list else 'a mapping'}")
    return data[key]
