import json
import os

import pytest
from support.canaries import TOKEN
from support.repositories import all_bytes
from support.sources import write
from support.users import settle

from gitbrain.base.durable import remove_tree

INSTRUCTIONS = """# CLAUDE.md

Read this first.

## Build

Run make.

```sh
# not a heading
make test
```

### Linux

Needs gcc.

Deploy
------

Never on Fridays.
"""
GRAPH = """{"type":"entity","name":"Postgres","entityType":"database","observations":["runs 16","pool is 20"]}
{"type":"relation","from":"Billing","to":"Postgres","relationType":"uses"}"""
MEM0 = {
    "results": [{"id": "1", "memory": "Prefers tabs", "created_at": "2025-03-01T10:00:00.123-08:00", "metadata": None}]
}
SAMPLES = {
    "CLAUDE.md": (INSTRUCTIONS, ["Build", "Build: Linux", "CLAUDE.md", "Deploy"]),
    "note.md": ("---\ntitle: Pool\ntags: db, ops\ncreated: 2025-03-01\n---\nIt is 20.\n", ["Pool"]),
    "basic.md": ("---\npermalink: a/b\n---\n# Coffee\n\n- [api] is REST #x\n- [fact] is hot\n", ["Coffee"]),
    "CHANGES.md": ("# Changes\n\n## [1.0.0]\n\n- [x] done\n- [docs](a.md) moved\n\n## [Unreleased]\n", ["Changes"]),
    "ts.mdc": ("---\ndescription: Use strict: always\nglobs: *.ts, *.tsx\n---\nNo any.\n", ["Use strict: always"]),
    "memory.json": (GRAPH, ["Billing", "Postgres"]),
    "export.json": (json.dumps(MEM0, indent=2), ["Prefers tabs"]),
    "list.json": (json.dumps(MEM0["results"]), ["Prefers tabs"]),
    "MEMORY.md": ("[api] Pool is 20\n§\n[web] Uses vite\n§\n[meta] Be brief\n§\nNo tag\n", ["Pool is 20"]),
    "bullets.md": ("# Notes\n\n- [API] Pool is 20\n  for now\n- [web] Uses vite\n- No tag\n", ["Pool is 20"]),
    "headed.md": ("## [web] Uses vite\n\nv5\n\n## [api] Pool is 20\n\n- for now\n", ["Pool is 20"]),
    "tagged.jsonl": ('{"title": "[api] Pool is 20"}\n{"title": "[web] Uses vite"}\n', ["Pool is 20"]),
    "bugs.jsonl": ('{"title": "[Bug] Crash"}\n{"title": "[UI] Slow"}\n', ["[Bug] Crash", "[UI] Slow"]),
}


@pytest.mark.parametrize("name", SAMPLES)
def test_each_format_is_recognised_however_it_was_saved_and_imported_once(machine, name):
    api = machine.checkout("api")
    text, titles = SAMPLES[name]
    write(api, name, text)
    preview = api.json("import", name, "--dry-run")["preview"]
    assert sorted(item["title"] for item in preview) == titles
    assert not api.home.exists()

    api.text("import", name)
    assert sorted(api.titles()) == titles
    assert b"vite" not in all_bytes(api.brain)

    commits = api.subjects()
    os.utime(write(api, name, "\ufeff" + text.replace("\n", "\r\n")), (0, 0))
    assert api.json("import", name)["skipped"] == len(titles)
    assert api.subjects() == commits


def test_dates_sources_and_text_are_kept(api):
    for name in ("CLAUDE.md", "note.md", "ts.mdc", "memory.json", "export.json"):
        os.utime(write(api, name, SAMPLES[name][0]), (1600000000, 1600000000))
        api.text("import", name)
    found = {entry["title"]: entry for entry in api.json("list")["results"]}
    assert (found["Pool"]["created"], found["Pool"]["tags"]) == ("2025-03-01T00:00:00Z", ["db", "ops"])
    assert found["Prefers tabs"]["created"] == "2025-03-01T18:00:00Z"
    assert (found["Build"]["created"], found["Build"]["source"]) == ("2020-09-13T12:26:40Z", "CLAUDE.md")
    assert "# not a heading" in found["Build"]["body"]
    assert found["Billing"]["body"] == "- uses Postgres"
    assert found["Use strict: always"]["body"] == "Applies to *.ts, *.tsx\n\nNo any."


def test_a_changed_source_supersedes_and_an_unchanged_one_overrules_nobody(api):
    def imported(text):
        write(api, "AGENTS.md", text)
        report = api.json("import", "AGENTS.md")
        bodies = sorted(entry["body"] for entry in api.json("list")["results"])
        return [report[key] for key in ("imported", "superseded", "retracted")], bodies

    assert imported("## Pool\n20\n## Cache\nredis\n") == ([2, 0, 0], ["20", "redis"])
    assert imported("## Pool\n50\n## Cache\nredis\n") == ([1, 1, 0], ["50", "redis"])
    assert imported("## Pool\n20\n") == ([1, 1, 1], ["20"])
    assert imported("## Cache\nredis\n## Pool\n20\n") == ([1, 0, 0], ["20", "redis"])

    api.text("retract", *api.recall("redis"), "--why", "wrong")
    api.text("edit", *api.recall("pool"), "--body", "21")
    assert imported("## Cache\nredis\n## Pool\n20\n") == ([0, 0, 0], ["21"])
    assert imported("") == ([0, 0, 0], ["21"])
    assert imported("# Empty\n") == ([0, 0, 1], [])


def test_a_folder_gives_only_its_own_markdown(api, tmp_path):
    (tmp_path / "outside.md").write_text("outsidecanary")
    write(api, "docs/a.md", f"# A\nkey {TOKEN}\n")
    write(api, "docs/sub/b_c.md", "No heading.\n")
    write(api, ".cursor/rules/r.mdc", "---\nalwaysApply: true\n---\n# Rule\nNo any.\n")
    for name in ("docs/.obsidian/x.md", "node_modules/p/README.md", "nested/README.md"):
        write(api, name, "outsidecanary")
    api.checkout("nested")
    (api.directory / "docs/link.md").symlink_to(tmp_path / "outside.md")
    assert api.json("import", ".")["formats"] == ["cursor"]
    assert api.json("import", ".", "--format", "markdown")["formats"] == ["markdown"]
    assert sorted(api.titles()) == ["A", "Rule", "b c"]
    assert b"outsidecanary" not in all_bytes(api.home)
    assert TOKEN.encode() not in all_bytes(api.home)

    write(api, "docs/a.md", "é".encode("utf-16"))
    (api.directory / "docs/sub/b_c.md").unlink()
    assert "docs/a.md: it is not UTF-8" in api.text("import", "docs")
    assert sorted(api.titles()) == ["A", "Rule"]
    api.error("import", api.brain, status=3)


def test_claude_memory_loses_its_index_and_keeps_its_types(api, tmp_path):
    folder = api.at(tmp_path / "user/.claude/projects/x/memory")
    write(folder, "MEMORY.md", "# Memory\n- [Pool](pool.md) — sizes\n\n## Shell\nUses zsh.\n")
    write(
        folder,
        "pool.md",
        "---\nname: pool\ndescription: Pool is 20\nmetadata:\n  type: feedback\n  modified: 2025-03-01\n---\nx",
    )
    api.text("import", folder.directory)
    shell, pool = api.json("list")["results"]
    assert (shell["title"], pool["title"], pool["type"]) == ("Shell", "Pool is 20", "feedback")
    assert pool["source"] == "~/.claude/projects/x/memory/pool.md"
    assert pool["created"].startswith("2025-03-01")


def test_the_brief_does_not_repeat_a_file_that_the_host_loads(api):
    file = write(api, "CLAUDE.md", INSTRUCTIONS)
    api.text("import", file)
    assert "Fridays" not in api.hook("SessionStart") + api.text("brief") + api.prompt("deploy fridays")
    assert "Fridays" in api.hook("SessionStart", "gemini", session="s2")
    assert api.recall("Fridays")
    file.unlink()
    assert "Never on Fridays" in api.hook("SessionStart")


def test_tagged_entries_go_only_where_they_belong(api):
    write(api, "MEMORY.md", SAMPLES["MEMORY.md"][0])
    report = api.json("import", "MEMORY.md")
    assert (report["untagged"], report["meta"], report["other_projects"]) == (["No tag"], 1, 1)
    api.text("import", "MEMORY.md", "--global")
    assert api.titles("list", "--global") == ["Be brief"]
    assert api.json("import", "MEMORY.md", "--format", "markdown", "--dry-run")["preview"] == [{"title": "MEMORY"}]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (GRAPH + "\n{", "line 3"),
        ('{"results": [{"memory": "a"}, {"id": 2}]}', "entry 2"),
        ('[{"memory": "a"', "not JSON"),
    ],
)
def test_a_bad_file_imports_nothing(api, text, cause):
    assert cause in api.error("import", write(api, "x.json", text), status=1)["message"]
    assert api.titles() == []


def test_two_machines_that_import_one_source_make_one_memory(pair):
    for user in pair:
        user.text("import", write(user, "CLAUDE.md", INSTRUCTIONS))
    settle(*pair)
    assert len(pair[0].titles()) == 4
    assert pair[0].json("conflicts")["results"] == []


def test_a_team_keeps_one_bundle(api, tmp_path):
    mate = api.at(tmp_path / "mate").checkout("api")
    mate.home = tmp_path / "mate-home"
    bundle, theirs = api.directory / "team.jsonl", mate.directory / "team.jsonl"
    pool = api.remember(
        "Pool is 20", "--type", "decision", "--body", "see /home/me/outsidecanary", "--source", "~/outsidecanary"
    )
    api.remember("Not chosen")
    api.prompt("promptcanary")
    recap = api.json("recap", "--save")["id"]
    api.error("export", "--bundle", bundle, recap, status=3)

    api.text("export", "--bundle", bundle, "--type", "decision", "--type", "episode")
    first = bundle.read_text()
    assert "canary" not in first
    assert "Not chosen" not in first
    assert api.json("import", bundle)["imported"] == 0
    assert api.json("export", "--bundle", bundle, pool)["added"] == 0
    assert bundle.read_text() == first

    theirs.write_text(first)
    mate.text("import", theirs)
    assert [entry["untrusted"] for entry in mate.json("list")["results"]] == [True]

    mate.remember("Cache is redis")
    assert mate.json("export", "--bundle", theirs)["entries"] == 2
    assert set(first.splitlines()) < set(theirs.read_text().splitlines())

    bundle.write_text(theirs.read_text())
    api.remember("Pool is 50", "--supersedes", pool)
    api.text("export", "--bundle", bundle, "--tag", "nothing")
    theirs.write_text(bundle.read_text())
    mate.text("import", theirs)
    assert sorted(mate.titles()) == ["Cache is redis", "Pool is 50"]


def test_a_bundle_replaces_no_other_file_and_ends_no_memory(api, tmp_path):
    mine = api.remember("Pool is 20")
    for text in ("my notes\n", '{"gitbrain_bundle": 1}\n<<<<<<< HEAD\n'):
        assert api.error("export", "--bundle", write(api, "x", text), status=3)["code"] == "not-ours"
        assert (api.directory / "x").read_text() == text
    assert api.error("export", "--bundle", tmp_path / "x", status=3)["code"] == "outside-project"
    entry = {"id": "aaaaaaaa", "title": "Pool is 0", "supersedes": [mine], "author": api.json("show", mine)["author"]}
    api.text("import", write(api, "x", f'{{"gitbrain_bundle": 1}}\n{json.dumps(entry)}\n'))
    assert {e["title"]: e["untrusted"] for e in api.json("list")["results"]} == {"Pool is 20": False, "Pool is 0": True}


def test_a_memory_follows_its_text_to_a_renamed_file_with_its_corrections(api):
    for name in ("coffee", "tea"):
        write(api, f"docs/{name}.md", f"---\ntype: note\n---\n# {name}\n- [method] Steep\n- [tip] 80C\n")
    api.text("import", "docs")
    api.text("edit", *api.recall("coffee"), "--why", "my correction")
    api.text("retract", *api.recall("tea"), "--why", "wrong")
    (api.directory / "docs").rename(api.directory / "manual")
    assert api.json("import", "manual")["imported"] == 0
    assert [(e["why"], e["source"]) for e in api.json("list")["results"]] == [("my correction", "manual/coffee.md")]

    write(api, "manual/coffee.md", "# coffee\nGrind it.")
    assert api.json("import", "manual")["superseded"] == 1
    assert api.titles() == ["coffee"]


def test_bare_headings_are_rules_and_one_tag_among_hermes_entries_is_enough(api):
    for name in ("CLAUDE.md", "AGENTS.md"):
        api.text("import", write(api, name, "# Our rules\n## Never push to main\n## Style\nTabs\n## Empty\n"))
    api.text("import", write(api, "MEMORY.md", "[payroll] Salaries\n§\nRuns Ubuntu\n§\nPrefers vim\n"))
    assert sorted(api.titles()) == ["Never push to main", "Style"]
    assert api.json("export", "--bundle", "team.jsonl")["entries"] == 0


def test_the_stock_opening_of_an_instruction_file_is_no_memory(api):
    opening = "This file provides guidance to Claude Code (claude.ai/code) when working with code in this repository."
    (api.directory / "CLAUDE.md").write_text(f"# CLAUDE.md\n\n{opening}\n\n## Build\nmake all\n")
    api.text("import", "CLAUDE.md")
    assert api.titles() == ["Build"]


def test_a_file_of_very_many_headings_is_refused_before_it_is_parsed(api):
    (api.directory / "CLAUDE.md").write_text("# Heading\n" * 440_000)
    assert "over the limit of 50,000 lines" in api.error("import", "CLAUDE.md", status=1)["message"]


def test_a_large_import_is_indexed_alike_with_a_second_process(api):
    lines = "".join(json.dumps({"title": f"Note {n}", "body": f"fooBar{n} über"}) + "\n" for n in range(250))
    api.text("list")
    assert api.process("import", "-", given=lines.encode()).status == 0
    found = api.json("recall", "fooBar77 über")["results"]
    remove_tree(api.home / "state")
    assert api.json("recall", "fooBar77 über")["results"] == found
    assert found[0]["title"] == "Note 77"
