"""Where each host keeps its settings, and what gitbrain's part of them is."""

import os
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

from gitbrain.base import resources
from gitbrain.base.errors import BadInput, Unreadable
from gitbrain.home.caller import WIRING_VARIABLE, caller_in
from gitbrain.hosts import commands
from gitbrain.hosts.catalog import HOSTS
from gitbrain.hosts.commands import NAME, Launch
from gitbrain.hosts.configs import Data
from gitbrain.moments.moment import END

DIRECTORY_VARIABLE = "GITBRAIN_DIR"
SHARING_SKILLS = ("codex", "copilot", "cursor", "gemini", "opencode")
SECOND_PLUGIN = f"{NAME}-tool-results"
_WITH_A_PLUGIN = ("hermes", "opencode")
"""Their hooks are code, which reads the command from a file beside it."""
_SERVERS_KEYS = {"codex": "mcp_servers", "opencode": "mcp"}
_HOOK_SECONDS, _LAST_HOOK_SECONDS = 30, 3
# Variables that gitbrain and its background sync need. Codex passes on only those that are listed.
_FORWARDED = ["GITBRAIN_HOME", "GITBRAIN_PIN", "GITBRAIN_PROJECT", "SSH_AUTH_SOCK", "GIT_SSH_COMMAND"]
_FORWARDED += ["HTTPS_PROXY", "https_proxy", "NO_PROXY", "no_proxy"]


class Places(NamedTuple):
    server: str
    """The file with the MCP server's entry. For Hermes, which has a plugin instead, the file that selects it."""
    hooks: str
    skill: str


Change = Callable[[Data, Launch | None], None]
"""Puts gitbrain's part into a file's data, or with no launch, takes it out."""


def places(host: str, project: str | None) -> Places:
    if project and host == "hermes":
        raise BadInput("usage", "Hermes has no settings for one project.", "To tie it to one, use --pin DIR.")
    top = project or os.path.expanduser("~")
    folder = os.path.join(project, f".{host}") if project else settings_folder(host)
    server, hooks = {
        "claude": (".claude.json", "settings.json"),
        "codex": ("config.toml", "hooks.json"),
        "copilot": ("mcp-config.json", os.path.join("hooks", f"{NAME}.json")),
        "cursor": ("mcp.json", "hooks.json"),
        "gemini": ("settings.json", "settings.json"),
        "hermes": ("config.yaml", os.path.join("plugins", NAME, "settings.json")),
        "opencode": ("opencode.json", os.path.join("plugins", f"{NAME}.json")),
    }[host]
    if host == "claude" and (project or not os.environ.get("CLAUDE_CONFIG_DIR")):
        server = os.path.join(top, ".mcp.json" if project else server)
    if host == "copilot" and project:
        folder, server = os.path.join(project, ".github"), "mcp.json"
    if host == "opencode":
        server = os.path.join(project or folder, server)
        server += "c" if os.path.exists(f"{server}c") else ""
    skill = os.path.join(os.path.join(top, ".agents") if host in SHARING_SKILLS else folder, "skills", NAME, "SKILL.md")
    return Places(os.path.join(folder, server), os.path.join(folder, hooks), skill)


def settings_folder(host: str) -> str:
    return caller_in().folder_of("opencode settings" if host == "opencode" else host)


def changes(host: str, where: Places) -> list[tuple[str, Change]]:
    server = _select_plugin if host == "hermes" else partial(_server, host)
    return [(where.server, server), (where.hooks, partial(_plugin_settings if host in _WITH_A_PLUGIN else hooks, host))]


def own_files(host: str, where: Places) -> dict[str, str]:
    """The files that are wholly gitbrain's, with their templates' text."""
    names, folder = {where.skill: f"plugin/skills/{NAME}/SKILL.md"}, os.path.dirname(where.hooks)
    if host == "opencode":
        names[os.path.join(folder, f"{NAME}.js")] = "opencode/plugin.js"
    if host == "hermes":
        names[os.path.join(folder, "__init__.py")] = "hermes/plugin.py"
        names[os.path.join(folder, "plugin.yaml")] = "hermes/plugin.yaml"
        second = os.path.join(os.path.dirname(folder), SECOND_PLUGIN)
        names[os.path.join(second, "__init__.py")] = "hermes/tool_results.py"
        names[os.path.join(second, "plugin.yaml")] = "hermes/tool_results.yaml"
    return {path: resources.template(name).decode() for path, name in names.items()}


def hook_commands(host: str, data: Data) -> dict[str, list[str]]:
    """The words of gitbrain's hook for each event that has one."""
    if host in _WITH_A_PLUGIN:
        return {event: list(data["command"]) for event in HOSTS[host].events if data.get("command")}
    return {event: words for event, _, handler in _handlers(data) if (words := commands.words_of(host, handler))}


def is_current(host: str, settings: Data, hook_settings: Data, *, in_project: bool) -> bool:
    """False for wiring that an earlier release wrote, which works but misses moments or is slower."""
    if host == "hermes":
        return SECOND_PLUGIN in str(settings.get("plugins"))
    if host == "claude" and "alwaysLoad" not in (server_entry(host, settings) or {"alwaysLoad": True}):
        return False
    hooked = hook_commands(host, hook_settings).values()
    return all(commands.is_current(words, in_project=in_project) for words in hooked)


def server_entry(host: str, data: Data) -> Data | None:
    servers = data.get(_SERVERS_KEYS.get(host, "mcpServers"))
    return entry if isinstance(servers, dict) and isinstance(entry := servers.get(NAME), dict) else None


def server_words(entry: Data) -> list[str]:
    """OpenCode has them in one list."""
    command = entry.get("command")
    return list(map(str, command if isinstance(command, list) else [command, *entry.get("args", ())]))


def switched_off(host: str, settings: Data, hook_settings: Data) -> list[str]:
    """The user's own settings that keep gitbrain from working. They are reported, never changed."""

    def value(data: Any, path: str) -> Any:
        for key in path.split("."):
            data = data.get(key) if isinstance(data, dict) else None
        return data

    allowed, excluded = (value(settings, f"mcp.{name}") for name in ("allowed", "excluded"))
    found = {
        "disableAllHooks is true": host in ("claude", "copilot") and hook_settings.get("disableAllHooks") is True,
        "features.hooks is false": value(settings, "features.hooks") is False,
        "its gitbrain server is not enabled": (server_entry(host, settings) or {}).get("enabled") is False,
        "hooksConfig.enabled is false": value(settings, "hooksConfig.enabled") is False,
        "mcp.allowed leaves gitbrain out": isinstance(allowed, list) and bool(allowed) and NAME not in allowed,
        "mcp.excluded names gitbrain": isinstance(excluded, list) and NAME in excluded,
        "it has another memory provider (`hermes config set memory.provider gitbrain` switches)": host == "hermes"
        and value(settings, "memory.provider") != NAME,
    }
    return [why for why, is_so in found.items() if is_so]


def _server(host: str, data: Data, launch: Launch | None) -> None:
    key = _SERVERS_KEYS.get(host, "mcpServers")
    if launch is None:
        _part(data, key, dict).pop(NAME, None)
        return
    entry, ours = _part(_part(data, key, dict), NAME, dict), launch.server()
    # Cursor starts a server anywhere. Gemini removes a variable with AUTH in its name, unless it is asked for.
    ours["env"] |= {
        "cursor": {DIRECTORY_VARIABLE: "${workspaceFolder}"},
        "gemini": {"SSH_AUTH_SOCK": "$SSH_AUTH_SOCK"},
    }.get(host, {})
    env_key = "environment" if host == "opencode" else "env"
    theirs = {name: value for name, value in _part(entry, env_key, dict).items() if name != "GITBRAIN_HOME"}
    ours[env_key] = theirs | ours.pop("env")
    del entry[env_key]
    entry |= {"type": "local"} if host in ("copilot", "opencode") else {}
    if host == "opencode":
        ours["command"] = [ours["command"], *ours.pop("args")]
    if host == "copilot":
        entry.setdefault("tools", ["*"])
    entry |= {"type": "stdio"} if host in ("claude", "cursor") else {}
    if host == "claude":
        entry.setdefault("alwaysLoad", True)  # Or the tools stay behind a search.
    if host == "codex":
        ours["env_vars"] = list(dict.fromkeys([*_part(entry, "env_vars", list), *_FORWARDED]))
    entry |= {name: value for name, value in ours.items() if value}


def hooks(host: str, data: Data, launch: Launch | None) -> None:
    events = _part(data, "hooks", dict)
    wanted = {event: _hook(host, event, launch) for event in HOSTS[host].events} if launch else {}
    # One that is right already stays where it is, since Codex trusts a hook by its place and its text.
    right = {event for event, hook in wanted.items() if hook in _part(events, event, list)}
    for event, holder, handler in list(_handlers(data)):
        if event not in right and commands.words_of(host, handler):
            holder.remove(handler)
            events[event] = [
                g for g in events[event] if holder or not isinstance(g, dict) or g.get("hooks") is not holder
            ]
    for event in (event for event in wanted if event not in right):
        events[event].append(wanted[event])
    if host in ("copilot", "cursor") and launch:
        data.setdefault("version", 1)


def _hook(host: str, event: str, launch: Launch) -> Data:
    for_tools = {"matcher": matcher} if (matcher := HOSTS[host].matcher(event)) else {}
    # Codex allows no more as a session ends.
    seconds = _LAST_HOOK_SECONDS if HOSTS[host].events[event] == END else _HOOK_SECONDS
    if host == "cursor":
        return {**launch.handler(host), "timeout": seconds, **for_tools}
    if host == "copilot":
        return {"type": "command", **launch.handler(host), "timeoutSec": seconds, **for_tools}
    handler = {"type": "command", **launch.handler(host), "timeout": seconds * (1000 if host == "gemini" else 1)}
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


def _plugin_settings(host: str, data: Data, launch: Launch | None) -> None:
    data.clear()
    data |= {"command": launch.hook(host)} if launch else {}
    data |= {"env": {WIRING_VARIABLE: launch.wiring}} if launch and launch.wiring else {}


def _part(data: Data, key: str, kind: type) -> Any:
    if data.get(key) in (None, ""):
        data[key] = kind()
    if not isinstance(data[key], kind):
        raise Unreadable(f"{key} is not {'a list' if kind is list else 'a mapping'}")
    return data[key]
