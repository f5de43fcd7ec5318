"""Run this file as a script to write docs/commands.md again."""

import re
from pathlib import Path

import click
from conftest import all_commands

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "docs" / "commands.md"
PREFACE = """# Commands

This page is generated from the code by `python tests/test_docs.py`. Every command also takes
`-C DIR`, `--compact` and `--json`; see [Scripts and the library](scripting.md).
"""


def reference():
    pages = [PREFACE]
    for path, command in all_commands():
        name = " ".join(path)
        text = command.get_help(
            click.Context(command, info_name=f"gitbrain {name}", terminal_width=100, help_option_names=["-h", "--help"])
        )
        text = re.sub(r"(?m)^  (-C DIR|--compact|--json|-h, --help)  .*\n", "", text).replace("Options:\n\n", "")
        pages.append(f"## {name}\n\n```text\n{text}\n```\n")
    return "\n".join(pages)


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "run: python tests/test_docs.py"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = list((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert all(f"docs/{page.name}" in (ROOT / "README.md").read_text(encoding="utf-8") for page in pages)


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
