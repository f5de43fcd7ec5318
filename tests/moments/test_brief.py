import json
import re

import pytest
from support.repositories import git
from support.users import settle


@pytest.fixture
def busy(api):
    for type in ("constraint", "decision", "fact"):
        api.load({"title": f"{type} number {number}", "body": "words " * 80, "type": type} for number in range(200))
    return api


def test_sections_come_in_order_and_empty_ones_do_not_appear(api):
    assert "##" not in api.text("brief")
    api.remember("A fact")
    api.remember("A rule", "--type", "constraint")
    api.text("retract", api.remember("Withdrawn", "--type", "decision"), "--why", "x")
    (api.memories / "broken.md").write_text("---\na: b: c\n---\n")
    assert [line for line in api.text("brief").splitlines() if "##" in line] == [
        "## Alerts",
        "## Constraints",
        "## Recent",
    ]


def test_it_fits_any_budget_in_any_mode(busy):
    for mode in ([], ["--compact"], ["--json"]):
        for budget in (200, 333, 1000, 6000, 50_000):
            assert budget - 700 < len(busy.text("brief", "--budget", budget, *mode)) <= budget
    assert 5500 < len(busy.text("brief")) <= 6000
    busy.text("config", "set", "brief-budget", "1000")
    assert len(busy.text("brief")) <= 1000
    busy.error("brief", "--budget", "10", status=2)


def test_no_section_crowds_out_another_and_the_rest_is_counted(busy):
    brief = busy.json("brief")
    shown = [len(section["results"]) for section in brief["sections"]]
    assert len(shown) == 3
    assert max(shown) - min(shown) <= 1
    assert sum(shown) + brief["omitted"] == 600
    for section in brief["sections"]:
        assert busy.json(*section["command"].split()[1:])["total"] >= section["omitted"] + len(section["results"])


def test_one_section_may_use_the_room_that_others_leave(api):
    api.load({"title": f"n{number}", "type": "decision"} for number in range(500))
    assert len(api.text("brief")) > 5900


@pytest.mark.parametrize("others", ["fact", "constraint"])
def test_a_constraint_added_after_5000_memories_is_in_it(api, others):
    api.load({"title": f"note {number}", "type": others} for number in range(5000))
    id = api.remember("Never on Friday", "--type", "constraint")
    everywhere = api.remember("Never force-push", "--type", "constraint", "--global")
    brief = api.text("brief")
    assert id in brief
    assert f"[global] {everywhere} (untrusted)" in brief
    assert len(brief) <= 6000
    assert id in json.dumps(api.json("brief"))


@pytest.mark.parametrize(("lines", "is_loaded"), [(0, True), (300, False)])
def test_the_brief_leaves_out_only_what_claude_loads(api, tmp_path, lines, is_loaded):
    folder = api.at(tmp_path / "user/.claude/projects" / re.sub("[^A-Za-z0-9]", "-", str(api.directory)) / "memory")
    (folder.directory / "MEMORY.md").write_text("\n" * lines + "## In the index\nUses zsh.\n")
    (folder.directory / "pool.md").write_text("# In a topic file\nKeep it at 20.\n")
    (api.at("sub").directory / "CLAUDE.md").write_text("# In a subfolder\nUse make.\n")
    for path in (folder.directory, "sub/CLAUDE.md"):
        api.text("import", path)
    brief = api.hook("SessionStart")
    assert "In a topic file" in brief
    assert "In a subfolder" in brief
    assert ("In the index" not in brief) == is_loaded


def test_the_brief_calls_only_an_empty_project_empty(api):
    assert "Nothing is remembered yet" in api.hook("SessionStart")
    (api.directory / "CLAUDE.md").write_text("# Build\nUse pnpm.\n")
    api.text("import", "CLAUDE.md")
    assert "gitbrain recall" in api.hook("SessionStart")


def test_the_brief_has_what_an_agent_owes(api):
    owed = api.json("task", "add", "finish the parser", "--owner", "agent")["id"]
    api.text("task", "add", "later", "--owner", "agent", "--when", "in 3 days")
    api.text("task", "add", "call the bank")
    assert [entry["id"] for section in api.json("brief")["sections"] for entry in section["results"]] == [owed]


@pytest.mark.parametrize("pair", [["--shared"]], indirect=True)
def test_what_is_said_once_waits_for_someone_who_listens(pair):
    here, there = pair
    here.remember("kept")
    settle(here, there)
    here.text("share", "--off", "--apply")
    here.text("sync")
    git(there.home / "shared", "pull", "-q")
    there.prompt("anything at all")
    assert "moved api out" in there.hook("SessionStart")
    assert "moved api out" not in there.hook("SessionStart")


def test_directives_open_the_brief_project_first(api):
    everywhere = api.remember("Use tabs", "--global", "--rule", "prefer")
    avoid = api.remember("Use tabs", "--type", "directive", "--rule", "avoid")
    must = api.remember("Use tabs", "--rule", "must")
    api.load([{"title": f"fact {n}"} for n in range(300)])
    lines = api.text("brief").partition("## Directives\n")[2].splitlines()[:3]
    assert [line.split()[1] for line in lines] == [must, avoid, everywhere]
    assert "(avoid) Use tabs" in lines[1]
    assert api.json("remember", "Use spaces", "--supersedes", must)["rule"] == "must"
    api.error("remember", "x", "--type", "directive", status=2)
    api.error("remember", "x", "--type", "fact", "--rule", "must", status=2)
