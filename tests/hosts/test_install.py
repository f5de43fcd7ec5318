import importlib.util
import json
import os
import runpy
import shutil
import subprocess
import sys
import tomllib
import types
from pathlib import Path

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from support.marks import unix_only

from gitbrain.hosts import jsontext

HOSTS = ["claude", "codex", "copilot", "cursor", "gemini", "hermes", "opencode"]
THEIR_HOOK = '{"SessionStart": [{"hooks": [{"type": "command", "command": "echo hi"}]}], "Stop": []}'
SETTINGS = {
    ".claude.json": '{\n  "mcpServers": {},\n  "numStartups": 1.50,\n  "name": "\\u00e9"\n}',
    ".claude/settings.json": f'\ufeff{{\r\n\t"hooks": {THEIR_HOOK}\r\n}}\r\n',
    ".codex/config.toml": '# mine\nmodel = "o"  # why\n\n[mcp_servers.other]\ncommand = "x"\n\n[tui]\ntheme = "a"\n',
    ".copilot/mcp-config.json": '{"mcpServers": {"other": {"type": "local", "command": "x"}}}\n',
    ".config/opencode/opencode.jsonc": '{\n  // mine\n  "model": "m",\n}\n',
    ".cursor/mcp.json": '{"mcpServers": {"other": {"env": {"KEY": "secretcanary"}}}}\n',
    ".cursor/hooks.json": '{\n "version": 1,\n "hooks": {\n  "afterFileEdit": [\n   {"command": "fmt"}\n  ]\n }\n}\n',
    ".gemini/settings.json": '// top\n{\n    /* block */ "url": "http://x//y", // why\n    "ui": {"a": 1} // last\n}\n',
    ".hermes/config.yaml": "# mine\nmodel: x\nmemory:\n  memory_enabled: yes  # why\n  provider: ''\n",
}


def files_in(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hosts_findings(user):
    findings = json.loads(user.run("doctor", "--json").out)["results"]
    return [(finding["level"], finding["message"]) for finding in findings if finding["check"] == "hosts"]


@pytest.fixture
def user(machine):
    return Path.home()


@pytest.mark.parametrize("has_settings", [True, False])
@pytest.mark.parametrize("host", HOSTS)
def test_install_twice_then_uninstall_leaves_every_byte(machine, user, host, has_settings):
    for name, text in SETTINGS.items() if has_settings else ():
        (user / name).parent.mkdir(parents=True, exist_ok=True)
        (user / name).write_bytes(text.encode())
        (user / name).chmod(0o600)
    before = files_in(user)
    modes = {name: (user / name).stat().st_mode for name in before}
    planned = machine.json("install", host, "--dry-run")["results"]
    assert files_in(user) == before
    assert not machine.home.exists()

    done = machine.json("install", host)
    installed = files_in(user)
    assert done["results"] == planned
    assert "secretcanary" not in str(done)
    assert {str(user / name) for name in installed if installed[name] != before.get(name)} == {
        r["path"] for r in planned
    }
    assert {name: (user / name).stat().st_mode for name in before} == modes
    assert machine.json("install", host)["results"] == []
    assert files_in(user) == installed
    assert [level for level, _ in hosts_findings(machine)] == ["notice"]

    machine.text("uninstall", host)
    assert files_in(user) == before
    assert hosts_findings(machine) == []


@unix_only
def test_what_is_installed_runs_from_anywhere_with_a_bare_environment(api, user):
    id = api.remember("The pool is 20")
    api.text("install", "claude")
    assert "SessionStart never" in hosts_findings(api)[0][1]

    command = json.loads((user / ".claude/settings.json").read_text())["hooks"]["SessionStart"][0]["hooks"][0][
        "command"
    ]
    call = json.dumps({"hook_event_name": "SessionStart", "session_id": "s", "cwd": str(api.directory)})
    assert id in subprocess.run(command, shell=True, input=call, env={}, cwd="/", capture_output=True, text=True).stdout
    assert "SessionStart never" not in hosts_findings(api)[0][1]
    assert "UserPromptSubmit never" in hosts_findings(api)[0][1]

    entry = json.loads((user / ".claude.json").read_text())["mcpServers"]["gitbrain"]
    assert os.path.isabs(entry["command"])
    assert entry["env"] == {"GITBRAIN_HOME": str(api.home)}
    assert api.json("install", "--print")["mcpServers"]["gitbrain"].items() <= entry.items()


@unix_only
def test_doctor_finds_a_command_that_moved_and_install_mends_it(machine, user):
    assert "/hooks" in machine.text("install", "codex")
    config, hooks = user / ".codex/config.toml", user / ".codex/hooks.json"
    entry = tomllib.loads(config.read_text())["mcp_servers"]["gitbrain"]
    assert "SSH_AUTH_SOCK" in entry["env_vars"]

    right = hooks.read_text()
    for file in (config, hooks):
        file.write_text(file.read_text().replace(entry["command"], "/gone/gitbrain"))
    config.write_text(config.read_text().replace("args =", "tool_timeout_sec = 5\nargs ="))
    assert ("problem", "Codex has a command that is gone, /gone/gitbrain.") in hosts_findings(machine)

    machine.text("install", "codex")
    assert json.loads(hooks.read_text()) == json.loads(right)
    assert "tool_timeout_sec = 5" in config.read_text()
    assert machine.json("doctor")["ok"]


@pytest.mark.parametrize(
    ("host", "name", "text"),
    [
        ("claude", ".claude/settings.json", '{"hooks": '),
        ("claude", ".claude.json", '{"mcpServers": []}'),
        ("cursor", ".cursor/hooks.json", "[1]"),
        ("codex", ".codex/config.toml", "a = = 1"),
        ("hermes", ".hermes/config.yaml", "a: b: c"),
    ],
)
def test_a_config_that_cannot_be_parsed_stops_everything(machine, user, host, name, text):
    (user / name).parent.mkdir(exist_ok=True)
    (user / name).write_text(text)
    assert str(Path(name)) in machine.error("install", host, status=1)["message"]
    assert files_in(user) == {name: text.encode()}


def test_links_an_edited_skill_and_the_users_own_hook_are_kept(machine, user):
    (user / "dotfiles.json").write_text("{}")
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").symlink_to(user / "dotfiles.json")
    machine.text("install", "claude")
    skill = user / ".claude/skills/gitbrain/SKILL.md"
    assert yaml.safe_load(skill.read_text().split("---")[1])["name"] == "gitbrain"
    assert "not orders" in skill.read_text()

    skill.write_text(skill.read_text().replace("# gitbrain", "# mine"))
    settings = json.loads((user / "dotfiles.json").read_text())
    theirs = {"type": "command", "command": "nice gitbrain hook claude | tee log"}
    settings["hooks"]["SessionStart"][0]["hooks"].append(theirs)
    (user / "dotfiles.json").write_text(json.dumps(settings))
    for verb in ("install", "uninstall"):
        assert "was edited" in machine.text(verb, "claude")
        assert "# mine" in skill.read_text()
    assert json.loads((user / "dotfiles.json").read_text()) == {"hooks": {"SessionStart": [{"hooks": [theirs]}]}}


def test_a_project_install_stays_in_the_project(api, user, tmp_path):
    api.at("src").text("install", "claude", "--project")
    assert (api.directory / ".mcp.json").exists()
    assert files_in(user) == {}
    assert hosts_findings(api)

    api.text("uninstall", "claude", "--project")
    assert [name for name in files_in(api.directory) if not name.startswith(".git/")] == []
    (api.directory / ".gemini").symlink_to(tmp_path)
    api.error("install", "gemini", "--project", status=3)
    api.error("install", "hermes", "--project", status=2)


_values = st.recursive(
    st.sampled_from([1, "a//b", None, "}"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("abc"), inner, max_size=3),
)
_objects = st.dictionaries(st.sampled_from("abc"), _values)


@given(_objects, _objects, st.sampled_from([None, 2, "\t"]), st.booleans(), st.booleans())
def test_a_json_file_can_be_made_to_say_anything(old, new, indent, has_comments, has_trailing_comma):
    text = json.dumps(old, indent=indent)
    text = text.replace("\n}", ",\n}") if has_trailing_comma else text
    text = "/* kept */" + text.replace("\n", " // x, }\n") if has_comments else text
    result = jsontext.splice(text, new)
    assert jsontext.load(result) == new
    assert result.startswith("/* kept */") == has_comments


@pytest.fixture
def hermes(machine, user, tmp_path, monkeypatch):
    """Starts a session of the installed plugin, on a stand-in for the two Hermes modules that it uses."""
    modules = {name: types.ModuleType(name) for name in ("agent", "agent.memory_provider", "agent.runtime_cwd")}
    modules["agent"].__path__ = [str(tmp_path / "hermes-agent/agent")]
    modules["agent.memory_provider"].MemoryProvider = object
    for name, module in modules.items():
        monkeypatch.setitem(sys.modules, name, module)

    def start(session_directory="", **options):
        modules["agent.runtime_cwd"]._session_cwd_override = lambda: str(session_directory)
        spec = importlib.util.spec_from_file_location("plugin", user / ".hermes/plugins/gitbrain/__init__.py")
        plugin, found = importlib.util.module_from_spec(spec), []
        spec.loader.exec_module(plugin)
        plugin.register(types.SimpleNamespace(register_memory_provider=found.append))
        found[0].initialize("session", **{"platform": "cli"} | options)
        return found[0]

    return start


def test_hermes_follows_the_directory_where_it_works(api, hermes, monkeypatch):
    other = api.at("..").project("other")
    api.remember("apicanary")
    other.remember("othercanary")
    assert "needs a pin" in api.text("install", "hermes")

    monkeypatch.chdir(api.directory)
    session = hermes()
    assert ["apicanary" in session.prefetch("hello") for _ in range(2)] == [True, False]

    session.on_pre_compress([])
    assert "apicanary" in session.prefetch("hello")
    results = [{"files_modified": [str(api.directory / "a.py")]}, {"files_modified": ["b.py"], "error": "no"}, "text"]
    session.sync_turn(
        "", "", messages=[{"role": "tool", "tool_call_id": str(r), "content": json.dumps(r)} for r in results]
    )
    assert api.json("recap")["results"][0]["edited"] == ["a.py"]
    assert "no project" in hermes(platform="acp").prefetch("hello")

    monkeypatch.setenv("TERMINAL_CWD", str(other.directory))
    assert "othercanary" in hermes().prefetch("hello")
    session = hermes(api.directory, platform="desktop")
    assert "gitbrain_recall" in [tool["name"] for tool in session.get_tool_schemas()]
    assert "[api]" in json.loads(session.handle_tool_call("gitbrain_remember", {"title": "x"}))["result"]

    helper = hermes(agent_context="subagent")
    assert "error" in json.loads(helper.handle_tool_call("gitbrain_remember", {"title": "y"}))
    assert other.titles() == ["othercanary"]


def test_hermes_gets_memories_with_a_tools_result_and_notes_the_reply(api, hermes, user):
    api.text("install", "hermes")
    assert yaml.safe_load((user / ".hermes/config.yaml").read_text())["plugins"]["enabled"] == ["gitbrain-tool-results"]
    hooks = {}
    plugin = runpy.run_path(str(user / ".hermes/plugins/gitbrain-tool-results/__init__.py"))
    plugin["register"](types.SimpleNamespace(register_hook=hooks.__setitem__))
    call = {"tool_name": "read_file", "args": {"path": "db.py"}, "result": "{}"}

    session = hermes(api.directory)
    session.prefetch("mend the importer")
    id = api.remember("The pool is 20", "--ref", "db.py")
    assert hooks["transform_tool_result"](**call, session_id="unknown") is None
    assert id in hooks["transform_tool_result"](**call, session_id="session").removeprefix("{}\n")
    session.sync_turn("", "It is mended.")
    assert api.json("recap")["results"][0]["outcome"] == "It is mended."


def test_a_pin_is_kept_until_it_is_cleared(api, hermes, user):
    other = api.at("..").project("other")
    api.remember("apicanary")
    (user / ".hermes").mkdir()
    (user / ".hermes/config.yaml").write_text("memory:\n  provider: honcho\n")
    reply = api.text("install", "hermes", "--pin", ".")
    assert "whatever it is about" in reply
    assert "hermes config set memory.provider gitbrain" in reply
    assert api.json("install", "hermes")["pin"] == str(api.directory)
    assert "apicanary" in hermes(platform="telegram").prefetch("hello")

    elsewhere = hermes(other.directory)
    assert elsewhere.prefetch("apicanary") == ""
    assert "pinned" in elsewhere.handle_tool_call("gitbrain_brief", {})

    api.text("install", "hermes", "--unpin")
    assert "apicanary" not in hermes(platform="telegram").prefetch("hello")
    api.error("install", "hermes", "--pin", "..", status=3)


@pytest.mark.parametrize(("host", "expected"), [("claude", "Connected"), ("codex", "enabled"), ("gemini", "Connected")])
def test_the_hosts_own_command_lists_the_server(api, user, host, expected):
    if not shutil.which(host):
        pytest.skip(f"{host} is not on PATH")
    (user / ".claude.json").write_text(json.dumps({"projects": {str(api.directory): {"hasTrustDialogAccepted": True}}}))
    api.text("install", host)
    quiet = {"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1", "GEMINI_CLI_TRUST_WORKSPACE": "true"}
    done = api.process("mcp", "list", command=[host], env=quiet)
    assert any("gitbrain" in line and expected in line for line in (done.out + done.err).splitlines())


def test_setup_takes_a_folder_of_checkouts_through_one_checklist(machine, user):
    api, billing, client, skipped = (machine.checkout(name) for name in ("api", "billing", "client", "skipped"))
    for repository in (api, billing):
        (repository.directory / "CLAUDE.md").write_text("# Build\nRun make.\n")
    memory = user / ".claude/projects" / "".join(c if c.isalnum() else "-" for c in str(api.directory)) / "memory"
    memory.mkdir(parents=True)
    (memory / "pool.md").write_text("---\ndescription: The pool is 20\n---\nBecause of pgbouncer.\n")
    assert "could import" in machine.text("setup", ".", "--dry-run")
    assert machine.error("setup", ".", stdin=b"own\n", status=2)["code"] == "needs-answers"
    assert not machine.home.exists()

    machine.text("setup", ".", stdin=b"\ny\nwhat\nshared\nn\np\nskip\n")
    stats = [user.json("stats") for user in (api, billing, client, skipped)]
    assert [(s["shared"], s["private"]) for s in stats] == [(False, False), (True, False), (False, True), (None, False)]
    assert sorted(api.titles()) == ["Build", "The pool is 20"]
    assert billing.titles() == []

    again = machine.json("setup", "api", "client", "--as", "shared", "--import")["results"]
    assert [row["standing"] for row in again] == ["shared", "private"]
    assert again[0]["import"]["imported"] == 0


def test_a_host_that_is_switched_off_is_not_called_connected(machine, user):
    (user / ".claude").mkdir()
    (user / ".claude/settings.json").write_text('{"disableAllHooks": true}')
    assert "connected" not in (reply := machine.text("install", "claude"))
    assert "disableAllHooks" in reply
    assert "problem" in dict(hosts_findings(machine))


def test_a_skill_that_hosts_share_goes_with_the_last_of_them(machine, user):
    for verb, host in (("install", "codex"), ("install", "gemini"), ("uninstall", "codex")):
        machine.text(verb, host)
    assert machine.json("doctor")["ok"]
    machine.text("uninstall", "gemini")
    assert list(user.iterdir()) == []
