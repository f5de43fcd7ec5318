"""tour: the real commands, on a home that is thrown away."""

import json
import os
import shlex
import shutil
import site
import subprocess
import sys
import tempfile
from pathlib import Path

from gitbrain.base import resources
from gitbrain.base.errors import GitbrainError
from gitbrain.cli.base import Invocation, command
from gitbrain.home.caller import caller_in


class _Guide:
    def __init__(self, cli: Invocation, root: Path) -> None:
        self.root = root
        self.directory = root
        self.steps: list[dict[str, str]] = []
        self._session = cli
        self._environment = {k: v for k, v in os.environ.items() if not k.startswith(("GITBRAIN_", "GIT_"))}
        # The user's own hosts are out of its reach.
        for name, _ in caller_in().folders:
            del self._environment[name]
        self._environment |= {"GITBRAIN_HOME": str(root / ".gitbrain"), "HOME": str(root), "USERPROFILE": str(root)}
        self._environment["PYTHONUSERBASE"] = site.getuserbase()

    def say(self, text: str) -> None:
        if self._session.mode is None:
            self._session.print(f"\n# {text}")

    def enter(self, name: str) -> None:
        self.directory = self.root / name
        self.directory.mkdir()
        self.show(f"cd ~/{name}", "")

    def run(self, line: str) -> str:
        program, *arguments = shlex.split(line)
        # -P keeps a folder called gitbrain in the working directory from standing in for the package.
        launcher = [sys.executable, "-P", "-m", "gitbrain"] if program == "gitbrain" else [program]
        arguments = [str(self.root / word[2:]) if word.startswith("~/") else word for word in arguments]
        done = subprocess.run(
            [*launcher, *arguments],
            cwd=self.directory,
            env=self._environment,
            capture_output=True,
            encoding="utf-8",
        )
        if done.returncode:
            raise GitbrainError("tour-failed", f"`{line}` failed: {done.stderr}", "Check that TMPDIR can be written.")
        self.show(line, done.stdout)
        return done.stdout

    def show(self, line: str, output: str) -> None:
        output = output.replace(str(self.root), "~").rstrip()
        self.steps.append({"command": line, "output": output})
        if self._session.mode != "json":
            self._session.print(f"$ {line}\n{output}".rstrip())


@command("tour")
def tour(cli: Invocation) -> None:
    """See it work, on a throwaway home."""
    with tempfile.TemporaryDirectory(prefix="gitbrain-tour-") as folder:
        guide = _Guide(cli, Path(folder).resolve())
        _walk(guide)
    guide.say("That home is deleted, and yours was not touched. Next, in any checkout: gitbrain setup")
    if cli.mode == "json":
        cli.reply({"results": guide.steps}, lambda _: [])


def _walk(guide: _Guide) -> None:
    guide.say("Here is a checkout with a CLAUDE.md, where an agent has worked before. One command starts it all.")
    guide.enter("shop")
    _furnish(guide)
    guide.run("gitbrain setup --yes")
    guide.say("Store what you learn.")
    guide.run('gitbrain remember "Never run migrations during the 02:00 backup" --type constraint')
    first = _id_in(guide.run('gitbrain remember "The connection pool is capped at 50" --type decision'))
    guide.say("When a fact changes, supersede it. The old one stays on file.")
    second = _id_in(
        guide.run(
            'gitbrain remember "The connection pool is capped at 20" --type decision '
            f'--body "50 starved the billing worker." --supersedes {first}'
        )
    )
    guide.say("Ask in your own words.")
    guide.run('gitbrain recall "why are connections capped?"')
    guide.say("An agent starts each session with the brief.")
    guide.run("gitbrain brief")
    guide.say("Each memory is a Markdown file, and each change is a commit.")
    file = next(guide.root.glob(f".gitbrain/**/*-{second}.md"))
    guide.show(f"cat ~/{file.relative_to(guide.root).as_posix()}", file.read_text(encoding="utf-8"))
    if shutil.which("git"):
        guide.run("git -C ~/.gitbrain/own/shop log --oneline")
    guide.say("A project is alone in its brain until you share it. Then the one next door can ask.")
    guide.run("gitbrain share --apply")
    guide.enter("billing")
    guide.run("gitbrain init")
    guide.run('gitbrain recall --all-projects "have I sized a connection pool before?"')


def _furnish(guide: _Guide) -> None:
    from dulwich.repo import Repo

    Repo.init(guide.directory).close()
    (guide.directory / "CLAUDE.md").write_text("# Run the tests with `make test`\n\nThey need the database up.\n")
    session = resources.template("tour/session.jsonl").decode().replace('"SHOP"', json.dumps(str(guide.directory)))
    folder = guide.root / ".claude" / "projects" / "shop"
    folder.mkdir(parents=True)
    (folder / "earlier.jsonl").write_text(session, encoding="utf-8")


def _id_in(reply: str) -> str:
    return reply.split()[2]
