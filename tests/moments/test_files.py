import json

import pytest
from support.hooks import edit, ids_in, ran, read

from gitbrain.records import globs


@pytest.fixture
def tied(api):
    (api.directory / "src").mkdir()
    (api.directory / "src/db.py").write_text("pool = 20\n")
    return api.remember("The pool must stay at 20", "--ref", "src/db.py")


def test_a_file_brings_its_own_memories_then_its_folders_each_once(api, tied):
    folder = api.remember("Nothing in here may import the web layer", "--ref", "src")
    titled = api.remember("src/db.py is generated")
    api.remember("Unrelated", "--ref", "lib/src/db.py")
    api.remember("lib/src/db.py and src/db.pyi are others")
    context = read(api, "src/db.py")
    assert ids_in(context) == [tied, titled, folder]
    assert f"{tied} (file src/db.py)" in context
    assert f"{folder} (folder src)" in context
    assert edit(api, "src/db.py") == ""
    assert read(api, "other.py", session="s2") == ""


def test_a_compaction_and_a_subagent_start_afresh_and_a_resumed_session_does_not(api, tied):
    api.text("config", "set", "brief-budget", "200")
    for n in range(5):
        api.remember(f"Something pinned that fills the brief {n}", "--pin")
    assert tied in read(api, "src/db.py")
    assert tied in read(api, "src/db.py", agent_id="a1")
    assert read(api, "src/db.py", agent_id="a1") == ""
    api.hook("SessionStart", source="resume")
    assert read(api, "src/db.py") == ""
    assert tied not in api.hook("SessionStart", source="compact")
    assert tied in read(api, "src/db.py")


def test_a_file_outside_the_project_or_in_a_nested_one_brings_nothing(api, tied):
    api.remember("About vendored code", "--ref", "vendor")
    nested = api.project("vendor")
    assert read(api, nested.directory / "a.py") == ""
    assert read(api, "../elsewhere/src/db.py") == ""


def test_a_file_that_the_shell_prints_counts_as_read(api, tied):
    assert ran(api, "ls src/db.py; git diff src/db.py") == ""
    assert tied in ran(api, "cd src && sed -n '1,80p' db.py")


@pytest.mark.parametrize(
    ("host", "event", "call"),
    [
        ("codex", "PostToolUse", {"tool_name": "apply_patch", "tool_input": {"command": "*** Update File: src/db.py"}}),
        ("gemini", "AfterTool", {"tool_name": "read_file", "tool_input": {"file_path": "src/db.py"}}),
        ("cursor", "postToolUse", {"tool_name": "Read", "tool_input": {"file_path": "src/db.py"}}),
        ("hermes", "transform_tool_result", {"tool_name": "read_file", "tool_input": {"path": "src/db.py"}}),
    ],
)
def test_each_host_gets_context_and_no_verdict(api, tied, host, event, call):
    call |= {"hook_event_name": event, "cwd": str(api.directory), "workspace_roots": [str(api.directory)]}
    reply = api.text("hook", host, stdin=json.dumps(call).encode())
    assert tied in reply
    assert json.loads(reply).keys() <= {"hookSpecificOutput", "additional_context", "context"}


def test_an_event_that_takes_no_context_uses_up_no_memory(api, tied):
    where = {"workspace_roots": [str(api.directory)], "file_path": str(api.directory / "src/db.py")}
    assert api.hook("afterFileEdit", "cursor", **where) == ""
    assert tied in api.hook("postToolUse", "cursor", tool_name="Write", **where)


def test_a_rule_imported_with_globs_is_tied_to_what_they_match(api):
    rules = api.directory / ".cursor/rules"
    rules.mkdir(parents=True)
    (rules / "ui.mdc").write_text(
        "---\ndescription: Components use hooks\nglobs: *.sql,web/**/*.{ts,tsx}\n---\nNo classes."
    )
    (rules / "go.md").write_text('---\npaths:\n  - "cmd/**/*.go"\n---\n# Wrap every error\n')
    api.text("import", rules)
    assert read(api, "lib/a.ts") == ""
    assert "Components use hooks" in read(api, "web/pages/a.tsx")
    assert "Wrap every error" in read(api, "cmd/main.go")


@pytest.mark.parametrize(
    ("pattern", "inside", "outside"),
    [
        ("*.ts", "a/b.ts", "a/b.tsx"),
        ("src/*.py", "src/a.py", "lib/src/a.py"),
        ("./src/**/test_?.py", "src/test_a.py", "src/test_ab.py"),
        ("docs/", "docs/a/b.md", "docs.md"),
        ("app/[id]/**", "app/[id]/page.tsx", "app/i/page.tsx"),
    ],
)
def test_what_a_glob_takes_in(pattern, inside, outside):
    assert globs.matches(pattern, inside)
    assert not globs.matches(pattern, outside)


def test_moments_and_sessions_keep_to_their_budgets_and_stats_counts_them(api):
    api.load([{"title": f"Note {n} " + "wordy " * 90, "body": "more " * 200, "refs": ["a.py"]} for n in range(40)])
    contexts = [read(api, "a.py") for _ in range(11)]
    assert len(ids_in(contexts[0])) == 3
    assert max(map(len, contexts)) <= 1500
    assert 11_000 < sum(map(len, contexts)) <= 12_000
    assert contexts[-1] == ""
    tally = {"offers": len(list(filter(None, contexts))), "entries": len(ids_in("\n".join(contexts)))}
    assert api.json("stats")["offered"]["moments"] == {"file": tally | {"characters": sum(map(len, contexts))}}
    assert f"{sum(map(len, contexts)):,} characters" in api.text("stats")


def test_hooks_that_run_at_once_offer_a_memory_once(api, tied):
    call = {"hook_event_name": "PostToolUse", "session_id": "s", "tool_name": "Read", "file_path": "src/db.py"}
    (api.directory / "call.json").write_text(json.dumps(call))
    hooks = []
    for _ in range(5):
        with (api.directory / "call.json").open() as given:
            hooks.append(api.spawn("hook", "claude", stdin=given))
    assert sum(tied.encode() in hook.communicate()[0] for hook in hooks) == 1
