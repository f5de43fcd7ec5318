"""Time every command that needs no terminal, on a clean work tree and after a hand edit, and every tool and page.

python tests/bench/commands.py [--memories 10000] [--text memories.jsonl]
"""

import argparse
import compileall
import itertools
import re
import shlex
import subprocess
import tempfile
from pathlib import Path

from corpus import Corpus
from speed import Bench, pages, tools

import gitbrain

# TEXT is fresh words, QUERY a title, and NAME a fresh name. The other capitals are ids.
COMMANDS = """
recall -- QUERY | recall --strict -- QUERY | recall --type decision --since 2w -- QUERY | recall --for a.py
recall --all-projects -- QUERY | recall --as-of 1h -- QUERY | show MEMORY | list | brief | stats | ladder MEMORY
remember TEXT | undo | remember TEXT --global | remember TEXT --supersedes MEMORY | edit MEMORY --tag NAME
retract MEMORY --why TEXT | restore MEMORY | confirm MEMORY --evidence TEXT | object MEMORY --why TEXT
feedback MEMORY --helped | review | publish MEMORY --why TEXT | global | projects | describe --does TEXT
task add TEXT --when friday | task list | task show TASK | task set TASK --title TEXT | task done TASK | task todo
goal add TEXT | goal list | lead add TEXT | lead list | measure add load 5 | measure limit load --high 9
measure list | measure series load | capture TEXT | utterances | whoami --observe editor=vim --evidence TEXT | whoami
secret list | note other TEXT | note --inbox | axiom add TEXT --why TEXT | axiom list | standard add TEXT
standard list | scratch set plan TEXT | scratch list | recap | log | log MEMORY | diff | conflicts | remote list
sync | export | import CLAUDE.md | config list | doctor | install claude --dry-run | setup --dry-run | archive
share --off | absorb other | purge MEMORY | private | relabel NAME | --help
"""


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--memories", type=int, default=10_000)
    parser.add_argument("--text", type=Path)
    parser.add_argument(
        "--only", default="", help="a pattern for the start of the commands to time, or tools, or pages"
    )
    options = parser.parse_args()
    compileall.compile_dir(gitbrain.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), corpus := Corpus(options.text), 3)
        bench.environment["HOME"] = folder
        bench.project("other", 100, "--shared")
        project = bench.project("api", options.memories, "--shared")
        (project / "CLAUDE.md").write_text("# Rules\n\nRun the tests first.\n")
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", f"{folder}/origin.git"], check=True)
        bench.call(project, "remote", "add", f"{folder}/origin.git", "--shared")
        bench.call(project, "sync")
        edited, *others = bench.call(project, "list", "-n", "200")["results"]
        serial, task = itertools.count(), bench.call(project, "task", "add", "A task")["id"]
        fresh = {"TEXT": lambda: corpus.phrase(9), "QUERY": corpus.title, "NAME": lambda: f"name-{next(serial)}"}
        fresh |= {"MEMORY": lambda: others.pop()["id"], "TASK": lambda: task}

        def words(command, by_hand):
            if by_hand:
                with open(bench.call(project, "show", edited["id"])["path"], "a", encoding="utf-8") as file:
                    file.write(f"{corpus.phrase(5)}\n")
            return [fresh[word]() if word in fresh else word for word in shlex.split(command)]

        if re.match(options.only, "tools"):
            tools(bench, project)
        if re.match(options.only, "pages"):
            pages(bench, project, edited["id"])
        commands = [command.strip() for line in COMMANDS.strip().split("\n") for command in line.split("|")]
        for command in (command for command in commands if re.match(options.only, command)):
            for by_hand in (False, True):
                label = "  after a hand edit" if by_hand else command[:27]
                bench.time(label, project, lambda command=command, by_hand=by_hand: words(command, by_hand))


if __name__ == "__main__":
    main()
