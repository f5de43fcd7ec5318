"""Run this file as a script to write docs/commands.md again."""

import json
import re
import shlex
import shutil
import textwrap
from collections import Counter
from pathlib import Path

import click
import pytest
from support import sample, teams
from support.commands import all_commands
from support.repositories import bare_repository, git
from support.users import User, wait_for_the_worker

ROOT = Path(__file__).parent.parent
REFERENCE = ROOT / "docs" / "commands.md"
PREFACE = """# Commands

This page is generated from the code by `python tests/test_docs.py`. Every command also takes
`-C DIR`, `--compact` and `--json`; see [Scripts and the library](scripting.md). Options that several commands take are
explained once, [at the end](#common-options).
"""


def options_of(command):
    """Each option's spelling and help, less those that every command has."""
    options = (option for option in command.params if isinstance(option, click.Option))
    records = filter(None, (option.get_help_record(click.Context(command)) for option in options))
    return [record for record in records if record[0] not in ("-C DIR", "--compact", "--json", "-h, --help")]


def table(options):
    formatter = click.HelpFormatter(width=110)
    formatter.write_dl(options, col_max=26)
    return formatter.getvalue()


def reference():
    uses = Counter(option for _, command in all_commands() for option in options_of(command))
    # A spelling stands for its commonest meaning only.
    common = {}
    for (name, text), count in uses.most_common():
        if count > 2:
            common.setdefault(name, text)
    pages = [PREFACE]
    for path, command in all_commands():
        context = click.Context(command, info_name="gitbrain", terminal_width=110)
        arguments = [piece for piece in command.collect_usage_pieces(context) if piece != "[OPTIONS]"]
        formatter = context.make_formatter()
        command.format_help_text(context, formatter)
        own = [(name, text) for name, text in options_of(command) if common.get(name) != text]
        others = [name.split()[0].rstrip(",") for name, text in options_of(command) if common.get(name) == text]
        examples = re.findall(r"(?m)^  (.*gitbrain .*)", command.get_help(context).rpartition("Example:")[2])
        parts = [
            textwrap.dedent(formatter.getvalue()).strip(),
            (table(own) if own else "") + (f"Also: {' '.join(others)}" if others else ""),
            "\n".join(line for line in examples if line != f"gitbrain {' '.join(path)}"),
        ]
        text = "\n\n".join(part.rstrip() for part in parts if part)
        pages.append(f"## {' '.join([*path, *arguments])}\n\n```text\n{text}\n```\n")
    return "\n".join([*pages, f"## Common options\n\n```text\n{table(sorted(common.items()))}```\n"])


def test_the_command_reference_is_current():
    assert REFERENCE.read_text(encoding="utf-8") == reference(), "run: python tests/test_docs.py"


def test_links_lead_somewhere_and_the_readme_lists_every_page():
    pages = list((ROOT / "docs").glob("*.md"))
    for page in [ROOT / "README.md", *pages]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8")):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
    assert all(f"docs/{page.name}" in (ROOT / "README.md").read_text(encoding="utf-8") for page in pages)


def examples(page):
    """The lines of a page's shell examples that run gitbrain or change directory."""
    blocks = re.findall(r"(?ms)^```(?:sh|console)\n(.*?)^```", page.read_text(encoding="utf-8"))
    return re.findall(r"(?m)^(?:\$ )?((?:gitbrain|cd) .*)", "".join(blocks).replace("\\\n", ""))


def placeholder_for(user, words):
    """A real record of the kind that the command takes."""
    if "--from" in words:
        return user.json("capture", "No, use pnpm")["id"]
    if words[0] in ("task", "lead", "standard", "note"):
        return user.json(words[0], "list", *["--ready"] * ("claim" in words))["results"][0]["id"]
    return user.json("list", "--type", "decision")["results"][0]["id"]


@pytest.mark.parametrize(
    "page",
    [p for p in [ROOT / "README.md", *ROOT.glob("docs/*.md")] if examples(p) and p.name != "teams.md"],
    ids=lambda p: p.name,
)
def test_the_examples_run(page, machine, tmp_path, monkeypatch, request):
    code = machine.at(Path.home() / "code")
    if page.name in ("README.md", "start.md"):
        user, _ = (code.checkout(name, f"git@example.com:team/{name}") for name in ("shop", "billing"))
    else:
        user = sample.fill(code)[0] if page.name in ("sharing.md", "trust.md") else code.project("shop")
        code.project("billing-api", "--shared")
    for name, text in {
        "docs/a.md": "# A\nB",
        "CLAUDE.md": "## A\nB",
        "deploy.sh": "#!/bin/sh",
        "src/db.py": "a",
        "db.py": "POOL = 20",
    }.items():
        (user.at(Path(name).parent).directory / Path(name).name).write_text(text)
    (user.directory / "deploy.sh").chmod(0o755)
    origin = bare_repository(tmp_path / "brain.git")
    for line in examples(page):
        program, *words = shlex.split(line.replace("git@example.com:me/brain.git", str(origin)), comments=True)
        if program == "cd":
            user = user.at(Path(words[0]).expanduser())
            continue
        if words[0] == "ui":
            continue  # It runs until it is stopped, and has tests of its own.
        if words[0] in ("undo", "purge"):
            monkeypatch.setenv("GITBRAIN_SESSION", "7c1e-a-session")
            user.remember(line, "--type", "decision")
            words = [git(user.brain, "rev-parse", "HEAD")[:7] if word == "3f78685" else word for word in words]
        if words[0] == "clone":
            user = User(tmp_path / "other", tmp_path / "other-home")
        if words[:3] == ["config", "set", "semantic"]:
            user.text("config", "set", "semantic-model", request.getfixturevalue("model_folder"))
        words = [placeholder_for(user, words) if word == "k3f9a2qd" else word for word in words]
        if words[:2] == ["secret", "run"]:
            assert user.process(*words).status == 0
        elif ">" in words:
            (user.directory / words[-1]).write_text(user.text(*words[:-2]))
        else:
            user.text(*words, stdin=b"own\nyes\n" * 4)


def run_in_a_shell(user, script):
    done = user.process("-ec", script, command=["sh"])
    assert done.status == 0, done
    wait_for_the_worker(user)


def test_the_recipes_for_teams_and_sandboxes_run(owner, code, tmp_path):
    page = (ROOT / "docs/teams.md").read_text(encoding="utf-8").replace("git@example.com:team/shop.git", str(code))
    start, join, cloud, bundle = re.findall(r"(?ms)^```sh\n(.*?)^```", page)
    container = json.loads(re.search(r"(?ms)^```json\n(.*?)^```", page)[1])["postCreateCommand"].partition("&&")[2]
    owner.remember("The pool is capped at 20")
    run_in_a_shell(owner, start)
    teams.push_code(owner)
    for name, recipe in {"mate": join, "container": container, "cloud": cloud}.items():
        user = teams.cloned(User(tmp_path / name, tmp_path / f"{name}-home"), code)
        run_in_a_shell(user, recipe)
        assert "(untrusted)" not in user.prompt("why is the pool capped at 20?")
        run_in_a_shell(user, f"gitbrain remember 'Learned by {name}'")
        owner.text("sync")
        assert f"Learned by {name}" in owner.titles()

    (code / "hooks/update").write_text("#!/bin/sh\nexit 1\n")
    (code / "hooks/update").chmod(0o755)
    run_in_a_shell(user, f"gitbrain remember 'Not pushed'\n{bundle.splitlines()[0]}")
    shutil.copy(user.directory / "new-memories.jsonl", owner.directory)
    run_in_a_shell(owner, bundle.splitlines()[1])
    assert len(owner.titles()) == 5


def test_the_python_example_runs(api, monkeypatch, capsys):
    monkeypatch.chdir(api.directory)
    (code,) = re.findall(r"(?ms)^```python\n(.*?)^```", (ROOT / "docs/scripting.md").read_text(encoding="utf-8"))
    exec(code)
    assert "The pool is capped at 20" in capsys.readouterr().out


def test_the_help_fits_one_screen_and_names_every_command(machine):
    text = machine.text("--help")
    assert len(text.splitlines()) <= 24
    assert max(map(len, text.splitlines())) <= 80
    assert {path[0] for path, _ in all_commands()} <= set(text.split())


if __name__ == "__main__":
    REFERENCE.write_text(reference(), encoding="utf-8")
