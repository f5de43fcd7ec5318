"""Three real clones, random work, and syncs in any order. For a long run: HYPOTHESIS_PROFILE=long."""

import itertools
import os
import shutil

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, rule, run_state_machine_as_test
from support.repositories import bare_repository, git, tree_of
from support.users import User, second_machine, settle

from gitbrain.base.durable import remove_tree
from gitbrain.git.objects import Git
from gitbrain.merge import trees

machines, picks = st.integers(0, 2), st.integers(0, 2)


class Clones(RuleBasedStateMachine):
    """Every value is a word that is written once. It is owed until a machine that can see it replaces it."""

    def __init__(self, root):
        super().__init__()
        remove_tree(root / "run")
        shutil.copytree(root / "start", root / "run")
        self.users = [User(root / "run" / name / "work" / "api", root / "run" / name / "home") for name in "abc"]
        self.words = (f"w{number}w" for number in itertools.count())
        self.owed = set()

    def word(self):
        self.owed.add(word := next(self.words))
        return word

    def pick(self, machine, pick):
        user = self.users[machine]
        entries = sorted(user.json("list", "--include-retracted")["results"], key=lambda entry: entry["source"])
        return user, entries[pick % len(entries)]

    def forgive(self, text):
        self.owed -= set(text.split())

    @initialize()
    def start(self):
        self.owed.update(("seed0", "seed1"))

    @rule(machine=machines)
    def remember(self, machine):
        self.users[machine].remember(self.word(), "--source", self.word())

    @rule(machine=machines, pick=picks, field=st.sampled_from(["title", "why", "body", "tag"]))
    def edit(self, machine, pick, field):
        user, entry = self.pick(machine, pick)
        self.forgive(entry.get(field) or "")
        user.text("edit", entry["id"], f"--{field}", self.word())

    @rule(machine=machines, pick=picks, how=st.sampled_from(["append", "comment", "rename"]))
    def edit_by_hand(self, machine, pick, how):
        user, entry = self.pick(machine, pick)
        file = user.file(entry["id"])
        if how == "rename":
            file.rename(user.memories / f"{next(self.words)}.md")
        elif how == "append":
            file.write_text(f"{file.read_text()}{self.word()}\n")
        else:
            file.write_text(file.read_text().replace("---\n", f"---\n# {next(self.words)}\n", 1))

    @rule(machine=machines, pick=picks, how=st.sampled_from(["retract", "restore", "supersede", "resolve"]))
    def change_status(self, machine, pick, how):
        user, entry = self.pick(machine, pick)
        if how == "supersede":
            user.remember(self.word(), "--supersedes", entry["id"], "--source", self.word())
        elif how == "retract" and entry["status"] != "retracted":
            user.text("retract", entry["id"], "--why", self.word())
        else:
            user.run("restore" if how == "restore" else "resolve", entry["id"])

    @rule(machine=machines, how=st.sampled_from(["done", "drop", "wait", "reopen", "keep"]))
    def work_on_the_task(self, machine, how):
        self.users[machine].text("task", how, self.first(machine, "task"))

    @rule(machine=machines)
    def log_a_contact(self, machine):
        self.users[machine].text("lead", "log", self.first(machine, "lead"), self.word())

    @rule(machine=machines, high=st.integers(0, 3))
    def measure(self, machine, high):
        self.users[machine].text("measure", "add", "load", high, "--label", self.word())
        self.users[machine].text("measure", "limit", "load", "--high", high)

    @rule(machine=machines, pick=picks, how=st.sampled_from(["confirm", "object", "answer", "--helped", "--wrong"]))
    def judge(self, machine, pick, how):
        user, entry = self.pick(machine, pick)
        (user.directory / "code.py").write_text(next(self.words))
        if how[0] == "-":
            user.text("feedback", entry["id"], how)
        elif how == "answer":
            user.run("object", entry["id"], "--answer", next(self.words))
        elif entry["status"] == "live":
            options = ["--ref", "code.py:1", "--evidence"] if how == "confirm" else ["--why"]
            user.text(how, entry["id"], *options, self.word())

    @rule(machine=machines, value=picks)
    def listen(self, machine, value):
        user = self.users[machine]
        user.text("capture", f"No, use tabs {self.word()}")
        user.text("whoami", "--observe", f"indent={value}", "--evidence", next(self.words))
        for suggestion in user.json("review")["results"][:1]:
            user.text("review", "--dismiss", suggestion["id"])

    @rule(machine=machines)
    def set_a_secret(self, machine):
        self.users[machine].text("secret", "set", "KEY", stdin=next(self.words).encode())

    def first(self, machine, kind):
        return self.users[machine].json(kind, "list", "--all")["results"][0]["id"]

    @rule(machine=machines)
    def relabel(self, machine):
        self.users[machine].text("relabel", next(self.words))

    @rule(machine=machines)
    def sync(self, machine):
        self.users[machine].text("sync")

    @rule(machine=machines, source=machines)
    def pull_from_a_peer(self, machine, source):
        """Plain git between clones, which also makes histories cross."""
        user = self.users[machine]
        user.text("doctor", "--fix")
        git(user.brain, "pull", "-q", "--no-edit", self.users[source].brain, "main")

    def teardown(self):
        for user in self.users:
            user.text("doctor", "--fix")
        first, second = self.users[:2]
        git(first.brain, "fetch", "-q", second.brain, "main")
        tips = git(first.brain, "rev-parse", "HEAD", "FETCH_HEAD").split()
        bases = git(first.brain, "merge-base", "--all", *tips).split()
        with Git(str(first.brain / ".git")) as repository:
            assert trees.merge_commits(repository, *tips, bases) == trees.merge_commits(repository, *tips[::-1], bases)
        settle(*self.users)
        stored = (
            first.text("export")
            + first.text("utterances", "-n", "100")
            + first.text("lead", "list", "--json")
            + first.run("measure", "series", "load", "--csv").out
        )
        assert len({str(user.json("task", "list", "--all")["results"][0] | {"path": 0}) for user in self.users}) == 1
        for arguments in (["recall", "seed0 seed1", "--include-retracted"], ["whoami"], ["secret", "list"]):
            answers = [
                [(e["id"], e.get("score"), e.get("rung")) for e in u.json(*arguments)["results"]] for u in self.users
            ]
            assert answers[0] == answers[1] == answers[2]
        assert first.process("secret", "run", "KEY", "--", "git", "--version").status == 0
        assert not [word for word in self.owed if word not in stored]
        assert first.json("doctor")["ok"]
        assert not first.json("conflicts")["files"]
        before = git(first.brain, "rev-parse", "HEAD"), tree_of(first.brain)
        for user in self.users:
            user.text("sync")
            assert (git(user.brain, "rev-parse", "HEAD"), tree_of(user.brain)) == before


def test_three_clones_converge_and_lose_nothing(machine, tmp_path):
    run = tmp_path / "run"
    run.mkdir()
    origin = bare_repository(run / "origin.git")
    first = User(run / "a" / "work", run / "a" / "home").project("api", "--shared")
    first.load({"title": f"seed{number}", "source": f"a{number}"} for number in range(2))
    first.text("task", "add", "water", "--when", "daily 9am")
    first.text("lead", "add", "prospect")
    first.text("secret", "set", "KEY", stdin=b"first")
    first.text("remote", "add", origin, "--shared")
    first.text("sync")
    for name in "bc":
        second_machine(run / name, origin).text("init")
        shutil.copy(first.home / "vault.key", run / name / "home")
    run.rename(tmp_path / "start")
    examples = 60 if os.environ.get("HYPOTHESIS_PROFILE") == "long" else 8
    run_state_machine_as_test(
        lambda: Clones(tmp_path), settings=settings(max_examples=examples, stateful_step_count=30)
    )
