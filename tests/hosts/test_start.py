from pathlib import Path

import pytest
from support.hooks import read
from support.transcripts import ASKED, REPLY, claude

KNOWLEDGE = {
    "AGENTS.md": "# Build with make",
    "web/CLAUDE.md": "# Components use hooks",
    ".github/copilot-instructions.md": "# Prefer small commits",
    ".github/instructions/sql.instructions.md": "---\napplyTo: '**/*.sql'\n---\n# Name every index",
    ".clinerules": "# Ask before deleting",
    ".windsurfrules": "# Keep imports sorted",
    ".claude/rules/tests.md": "# Tests need no network",
    "docs/adr/0001-postgres.md": "# Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nWe use it.",
}
OTHERS = {
    "README.md": "# A shop\n\nText",
    "docs/guide.md": "# A guide\n\nText",
    "node_modules/x/CLAUDE.md": "# Not ours",
}
TITLES = sorted(text.partition("# ")[2].partition("\n")[0] for text in KNOWLEDGE.values())


@pytest.fixture
def shop(machine):
    shop = machine.checkout("shop")
    for name, text in (KNOWLEDGE | OTHERS).items():
        (shop.directory / name).parent.mkdir(parents=True, exist_ok=True)
        (shop.directory / name).write_text(text)
    return shop


def test_a_repositorys_root_gives_only_its_knowledge_with_nested_rules_tied(shop):
    shop.text("import", "README.md", "docs/guide.md")
    assert shop.json("import", ".")["retracted"] == 0
    assert sorted(shop.titles()) == sorted([*TITLES, "A shop", "A guide"])
    assert "(folder web) Components use hooks" in read(shop, "web/a.ts")
    assert "Name every index" in read(shop, "db/a.sql")
    assert shop.json("import", ".", "AGENTS.md")["imported"] == 0


def test_all_the_markdown_can_still_be_taken(shop):
    shop.text("import", ".", "--format", "markdown")
    assert "A guide" in shop.titles()


def test_a_graph_whose_lines_have_no_type(api):
    api.load([{"name": "Billing", "entityType": "service", "observations": ["in Go"]}, {"from": "Billing", "to": "Db"}])
    assert [(entry["title"], entry["body"]) for entry in api.json("list")["results"]] == [
        ("Billing", "- in Go\n- relates to Db")
    ]


def test_setup_shows_its_plan_and_on_a_yes_does_it_all(shop):
    claude(shop.directory)
    plan = shop.text("setup", stdin=b"n\n")
    for text in (
        "project shop",
        str(Path("web/CLAUDE.md")),
        "Connect Claude Code",
        "stays on this machine",
        "Nothing was changed",
    ):
        assert text in plan
    assert "--yes" in shop.error("setup", status=2)["hint"]
    assert not shop.home.exists()

    done = shop.text("setup", stdin=b"y\n")
    assert sorted(shop.titles()) == TITLES
    assert "gitbrain" in (Path.home() / ".claude/settings.json").read_text()
    assert f"(untrusted): gitbrain recall --past '{ASKED}'" in done
    assert REPLY in done
    assert shop.json("setup", "--yes")["results"][0]["import"]["imported"] == 0
