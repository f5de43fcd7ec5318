"""Hooks from a project's files and from the plugin, and the hosts that have them beside the user's."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
from support.marks import unix_only

import gitbrain
from gitbrain.hosts import commands, wiring

ROOT = Path(__file__).parents[2]
PLUGIN = ROOT / "templates/plugin"
IN_A_PROJECT = ["claude", "codex", "copilot", "cursor", "gemini", "opencode"]


def commands_in(path):
    return [handler["command"] for _, _, handler in wiring._handlers(json.loads(path.read_text()))]


def run(user, line, event, env=(), **fields):
    call = json.dumps({"hook_event_name": event, "session_id": "s", "cwd": str(user.directory), **fields})
    environment = os.environ | {"GITBRAIN_HOME": str(user.home)} | dict(env)
    return subprocess.run(line, shell=True, input=call, env=environment, capture_output=True, text=True)


@pytest.mark.parametrize("host", IN_A_PROJECT)
def test_a_projects_files_hold_no_path_and_suit_every_machine(api, host, tmp_path):
    written = [Path(file["path"]) for file in api.json("install", host, "--project")["results"]]
    for path in written:
        assert [part for part in (str(tmp_path), str(ROOT), "python") if part in path.read_text()] == []
        assert "local" not in path.name
    assert type(api)(api.directory, tmp_path / "other-home").json("install", host, "--project")["results"] == []
    assert api.json("doctor")["ok"]
    api.text("uninstall", host, "--project")
    assert [path.name for path in api.directory.iterdir()] == [".git"]


@unix_only
def test_a_projects_hook_works_with_gitbrain_and_is_silent_without(api):
    id = api.remember("The pool is 20")
    api.text("install", "claude", "--project")
    line = commands_in(api.directory / ".claude/settings.json")[0]
    assert id in run(api, line, "SessionStart").stdout
    without = run(api, line, "SessionStart", {"PATH": "/nowhere"})
    assert (without.returncode, without.stdout, without.stderr) == (0, "", "")


def test_a_project_takes_no_pin(api):
    assert api.error("install", "claude", "--project", "--pin", ".", status=2)["code"] == "usage"


def test_hooks_that_an_earlier_release_put_in_the_local_settings_go(api):
    local = api.directory / ".claude/settings.local.json"
    local.parent.mkdir()
    hook = {"type": "command", "command": "/opt/bin/gitbrain hook claude"}
    local.write_text(json.dumps({"model": "m", "hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    api.text("install", "claude", "--project")
    assert json.loads(local.read_text()) == {"model": "m"}


def test_the_plugin_has_what_install_would_write():
    hooks = {}
    wiring.hooks("claude", hooks, commands.from_anywhere("plugin"))
    assert json.loads((PLUGIN / "hooks/hooks.json").read_text()) == hooks
    assert json.loads((PLUGIN / ".claude-plugin/plugin.json").read_text())["version"] == gitbrain.__version__
    (listed,) = json.loads((ROOT / ".claude-plugin/marketplace.json").read_text())["plugins"]
    assert ROOT / listed["source"] == PLUGIN


@unix_only
@pytest.mark.parametrize(
    ("env", "agent", "key"),
    [
        ({}, "claude-code", "hookSpecificOutput"),
        ({"PLUGIN_ROOT": "x"}, "codex", "hookSpecificOutput"),
        ({"PLUGIN_ROOT": "x", "COPILOT_PLUGIN_ROOT": "x"}, "copilot", "additionalContext"),
    ],
)
def test_the_plugins_hook_tells_its_hosts_apart(api, env, agent, key):
    line = commands_in(PLUGIN / "hooks/hooks.json")[0]
    assert list(json.loads(run(api, line, "SessionStart", env).stdout)) == [key]
    run(api, line, "UserPromptSubmit", env, prompt="mend the invoice export")
    assert api.json("recap")["results"][0]["agent"] == agent


@unix_only
def test_three_sets_of_hooks_answer_each_event_once(api):
    api.text("install", "claude")
    api.text("install", "claude", "--project")
    files = (
        Path.home() / ".claude/settings.json",
        api.directory / ".claude/settings.json",
        PLUGIN / "hooks/hooks.json",
    )
    lines = [commands_in(path)[0] for path in files]
    assert sum(bool(run(api, line, "SessionStart").stdout) for line in lines) == 1
    for number in range(7):
        api.remember(f"Rule {number}", "--ref", "db.py")
    read = {"tool_name": "Read", "tool_input": {"file_path": "db.py"}}
    assert sum(bool(run(api, line, "PostToolUse", **read).stdout) for line in reversed(lines)) == 1


@unix_only
def test_a_server_that_copilot_starts_in_the_plugins_folder_serves_the_sessions_checkout(machine):
    plugin, shop = machine.checkout("marketplace"), machine.checkout("shop")
    env = {"COPILOT_PLUGIN_ROOT": str(plugin.directory), "COPILOT_AGENT_SESSION_ID": "s"}
    with plugin.mcp(env=env) as agent:
        assert "no project" in agent.error("remember", title="Too early")
        run(shop, commands_in(PLUGIN / "hooks/hooks.json")[0], "SessionStart", env)
        assert "[shop]" in agent.call("remember", title="The pool is 20")


def copilot(user, **call):
    call = {"session_id": "s", "cwd": str(user.directory), **call}
    return json.loads(user.text("hook", "copilot", stdin=json.dumps(call).encode()) or "{}").get(
        "additionalContext", ""
    )


def test_copilot_gets_each_moment(api):
    file = api.remember("It is generated", "--ref", "db.py")
    error = api.remember("ModuleNotFoundError: No module named 'psycopg9' means that the venv is off")
    rule = api.remember("Touch prod", "--rule", "never")
    assert rule in copilot(api, agentName="explore", agent_id="child", parent_agent_id="s")
    assert file in copilot(api, hook_event_name="PostToolUse", tool_name="Read", tool_input={"path": "db.py"})
    printed = "ModuleNotFoundError: No module named 'psycopg9'\n<shellId: 1 completed with exit code 1>"
    ran = {"tool_name": "Bash", "tool_input": {"command": "pytest"}, "tool_result": {"text_result_for_llm": printed}}
    assert error in copilot(api, hook_event_name="PostToolUse", **ran)


OPENCODE_SESSION = """
const plugin = (await import(process.argv[1])).default
const session = { get: async () => ({ data: { directory: process.cwd() } }) }
const hooks = await plugin.server({ client: { session } })
const [system, read] = [[], { output: "text" }]
await hooks["experimental.chat.system.transform"]({ sessionID: "s" }, { system })
await hooks["tool.execute.after"]({ sessionID: "s", tool: "read", args: { filePath: "db.py" } }, read)
console.log(JSON.stringify([system, read.output]))
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
def test_opencodes_plugin_adds_context_and_does_without_gitbrain(api):
    def session(**env):
        done = api.process(
            plugins / "gitbrain.js", command=["node", "--input-type=module", "-e", OPENCODE_SESSION], env=env
        )
        return json.loads(done.out)

    api.text("config", "set", "brief-budget", "200")
    id = api.remember("It is generated", "--ref", "db.py")
    api.remember("A pinned memory that takes all the room that so small a brief has", "--pin")
    api.text("install", "opencode")
    plugins = Path.home() / ".config/opencode/plugins"
    (plugins / "package.json").write_text('{"type": "module"}')
    system, output = session()
    assert "Brief for [api]" in system[0]
    assert id in system[0] + output
    (plugins / "gitbrain.json").write_text('{"command": ["no-such-gitbrain"]}')
    assert session() == [[], "text"]


@pytest.mark.parametrize("host", ["claude", "codex", "copilot", "cursor", "gemini"])
@pytest.mark.parametrize("folder", ["C:\\Tools", "C:\\Users\\A B", "C:\\O'B & $x"])
def test_a_hook_for_windows_is_known_again(host, folder):
    words = [f"{folder}\\gitbrain.exe", "hook", host]
    assert commands.words_of(host, commands.on_windows(host, words)) == [word.replace("\\", "/") for word in words]


@pytest.mark.skipif(not shutil.which("pwsh"), reason="needs PowerShell")
def test_powershell_runs_the_hooks_that_are_written_for_it(api, tmp_path):
    script = tmp_path / "O'B & $x" / "gitbrain"
    script.parent.mkdir()
    script.symlink_to(shutil.which("gitbrain"))
    committed = commands.from_anywhere("project").handler("copilot")["powershell"]
    for line in (commands.on_windows("gemini", [str(script), "hook", "gemini"])["command"], committed):
        call = json.dumps({"hook_event_name": "SessionStart", "session_id": line, "cwd": str(api.directory)}).encode()
        assert "Brief for [api]" in api.process(line, command=["pwsh", "-NoProfile", "-Command"], given=call).out


def test_hermes_is_installed_in_its_active_profile(machine, monkeypatch):
    root = Path.home() / ".hermes"
    (root / "profiles/work").mkdir(parents=True)
    (root / "active_profile").write_text("work\n")
    machine.text("install", "hermes")
    assert (root / "profiles/work/plugins/gitbrain/plugin.yaml").exists()
    monkeypatch.setenv("HERMES_HOME", str(root / "profiles/other"))
    machine.text("install", "hermes")
    assert (root / "profiles/other/plugins/gitbrain/plugin.yaml").exists()
