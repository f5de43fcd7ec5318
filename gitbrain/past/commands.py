"""What a shell command line runs, seen through the programs that only start another."""

import re
import shlex
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple

_MOST_CHARACTERS, _MOST_RUNS = 2000, 8
_OPERATORS = "();<>|&\n"
_STARTERS = frozenset(
    """! { builtin bunx command do doas elif else env exec if nice nohup npx pnpx stdbuf sudo then time timeout until
    uvx watch while xargs""".split()
)
_STARTING_STEPS = frozenset(
    """bundle:exec conda:run hatch:run mise:exec npm:exec pdm:run pipenv:run pipx:run pnpm:dlx pnpm:exec poetry:run
    rye:run uv:run yarn:dlx yarn:exec""".split()
)
_STARTERS_VALUED = frozenset(
    """-u -n -s -k -e -w -p -f -C -I --user --env --workdir --with --python --extra --group --package --project
    --directory --env-file --from --name""".split()
)
"""The options of those programs that take the next word."""
_INTERPRETER = r"python[\d.]*|py|node|ruby|perl|php|tsx|(?:ba|z|da)?sh"
_FILE_READERS = frozenset("bat cat get-content head less more nl sed tail type".split())
_LOOKERS = _FILE_READERS | frozenset(
    """[ [[ ag awk basename cd cut date df diff dir dirname done du echo esac exit export false fd fi file find for
    get-childitem gitbrain grep jq ls popd printf ps pushd pwd read realpath rg select-string set sleep sort stat tee
    test tr tree true uniq wc which whoami }""".split()
)
_WITHOUT_SUBCOMMANDS = frozenset("jest mocha mypy phpunit pytest rspec vitest".split())
_GIT_LOOKS = frozenset("add blame branch diff grep log ls-files ls-tree remote rev-list rev-parse show status".split())


class Run(NamedTuple):
    """One program, with its arguments."""

    program: str
    arguments: list[str]

    @property
    def name(self) -> str:
        """What is run, whatever it is run on: pytest, go test or npm run build."""
        first = self.subcommands().get("".join(self.arguments[:1]))
        if first is None or self.program in _WITHOUT_SUBCOMMANDS:
            return self.program
        return " ".join([self.program, first.program, *(first.arguments[:1] if first.program == "run" else ())])

    @property
    def options(self) -> set[str]:
        return {word.partition("=")[0] for word in self.arguments if word.startswith("-") and word != "--"}

    def subcommands(self) -> dict[str, "Run"]:
        """Each word that may be the subcommand, with what follows it. After an option, a word may be its value."""
        found = {}
        for place, word in enumerate(self.arguments):
            if word.startswith("-"):
                continue
            if re.fullmatch(r"[a-z][\w:-]*", word):
                found[word] = Run(word, self.arguments[place + 1 :])
            if place == 0 or not self.arguments[place - 1].startswith("-") or "=" in self.arguments[place - 1]:
                break
        return found

    @property
    def only_looks(self) -> bool:
        """True for ls, git status and the like, which nothing is worth saying about."""
        if self.program == "git":
            return not _GIT_LOOKS.isdisjoint(self.subcommands()) and self.options.isdisjoint(("-D", "-f", "--force"))
        return self.program in _LOOKERS or not self.options.isdisjoint(("--help", "--version"))

    @property
    def files_read(self) -> list[str]:
        """The words that may name files that it prints. Some hosts read files in no other way."""
        return [word for word in self.arguments if word[:1] != "-"] if self.program in _FILE_READERS else []


@lru_cache(64)
def runs_in(line: str) -> list[Run]:
    """The programs that a command line runs, in order. Text that is only an argument, or a here-document, is not."""
    line = line[:_MOST_CHARACTERS].replace("\\\n", " ")
    line = re.sub(r"""(?s)<<-?\s*(['"]?)(\w+)\1([^\n]*)\n.*?(?:\n\s*\2\b|\Z)""", r"\3", line)
    return [run for words in _simple_commands(re.sub(r"(?m)(?:^|\s)# .*", "", line)) for run in _run(words)][
        :_MOST_RUNS
    ]


def patched_files(patch: str) -> list[str]:
    """The files that Codex's apply_patch changes."""
    return re.findall(r"(?m)^\*\*\* (?:\w+ File|Move to): *(.+?)\s*$", patch)


def _simple_commands(line: str) -> Iterator[list[str]]:
    lexer = shlex.shlex(re.sub(r"(?<=\s)\d(?=>)", "", line), posix=True, punctuation_chars=_OPERATORS)
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    is_redirected = False
    with suppress(ValueError):  # A quote is left open.
        for word in lexer:
            if is_redirected or not word:
                is_redirected = False
            elif word.strip(_OPERATORS):
                words.append(word)
            elif "<" in word or ">" in word:
                is_redirected = True
            else:
                yield words
                words = []
    yield words


def _run(words: list[str]) -> list[Run]:
    while words:
        program = re.split(r"[/\\]", words[0])[-1].lower().removesuffix(".exe")
        step, rest = "".join(words[1:2]), words[1:]
        if re.match(r"\w+=|\$$", words[0]):
            words = rest
        elif program in _STARTERS:
            words = _after_options(rest)
        elif f"{program}:{step}" in _STARTING_STEPS:
            words = _after_options(rest[1:])
        elif program in ("docker", "podman", "docker-compose", "kubectl") and "exec" in words[1:3]:
            words = _after_options(_after_options(words[words.index("exec") + 1 :])[1:])
        elif re.fullmatch(_INTERPRETER, program) and rest:
            if re.fullmatch(r"-\w*c|-e", step):
                return runs_in("".join(rest[1:2])) if program.endswith("sh") else []
            words = rest[rest.index("-m") + 1 :] if "-m" in rest[:2] else _after_options(rest)
        else:
            return [Run(program, rest)]
    return []


def _after_options(words: list[str]) -> list[str]:
    """The words from the first that is no option, option's value or duration."""
    place = 0
    while place < len(words) and re.match(r"-|[\d.]+[smh]?$", words[place]):
        place += 2 if words[place] in _STARTERS_VALUED else 1
    return words[place:]
