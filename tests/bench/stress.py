"""Sixteen writers and readers and a syncing clone, killed at random. Every acknowledged write must survive.

python tests/bench/stress.py [SECONDS]
"""

import itertools
import json
import os
import random
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

KILLED_SHARE = 0.2


class Run:
    def __init__(self, root, seconds):
        self.root, self.until = root, time.time() + seconds
        self.owed, self.endings, self.faults = [], Counter(), []
        self.numbers = itertools.count()
        origin = str(root / "origin.git")
        subprocess.run(["git", "init", "-q", "--bare", "-b", "main", origin], check=True)
        for machine in ("here", "there"):
            subprocess.run(["git", "init", "-q", root / machine], check=True)
            subprocess.run(
                ["git", "-C", root / machine, "remote", "add", "origin", "git@example.com:a/api"], check=True
            )
        self.ids = [self.call("here", "remember", f"seed {number}")["id"] for number in range(4)]
        self.call("here", "remote", "add", origin)
        self.call("here", "sync")
        self.call("there", "clone", origin)

    def call(self, machine, *arguments, kill_after=None):
        """None if it was killed."""
        environment = os.environ | {"GITBRAIN_HOME": str(self.root / f"{machine}-home")}
        command = [sys.executable, "-m", "gitbrain", "-C", self.root / machine, "--json", *arguments]
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, env=environment, start_new_session=True, **pipes) as process:
            with suppress(subprocess.TimeoutExpired):
                process.communicate(timeout=kill_after)
            if process.returncode is None:
                os.killpg(process.pid, signal.SIGKILL)
            out, err = process.communicate()
        self.endings[arguments[0], process.returncode] += 1
        if process.returncode > 0:
            self.faults.append(f"{machine} {arguments}: {out.decode()[:400]}{err.decode()[-400:]}")
        return json.loads(out) if process.returncode == 0 else None

    def work(self, number):
        chance, took = random.Random(number), 1.0
        machine = "there" if number >= 13 else "here"
        while time.time() < self.until:
            word, id = f"w{next(self.numbers)}w", chance.choice(self.ids)
            writes = [["remember", word], ["edit", id, "--tag", word], ["confirm", id, "--evidence", word]]
            writes += [["task", "add", word], ["capture", word], ["measure", "add", "load", "1", "--label", word]]
            reads = [["recall", "seed"], ["brief"], ["show", id], ["log"], ["review"]]
            arguments = ["sync"] if number in (0, 16) else chance.choice(reads if number % 4 == 3 else writes)
            # Most of a command's time is spent starting, so the kills lean towards its end.
            kill_after = took * chance.uniform(0.6, 1.05) if chance.random() < KILLED_SHARE else None
            start = time.time()
            if self.call(machine, *arguments, kill_after=kill_after) is not None:
                took = time.time() - start
                self.owed += [word] * (word in arguments)

    def account(self):
        for machine in ("here", "there", "here"):
            self.call(machine, "sync")
        trees = set()
        for machine in ("here", "there"):
            brain = self.call(machine, "stats")["brain"]

            def git(*arguments, brain=brain):
                return subprocess.check_output(["git", "-C", brain, *arguments], text=True)

            committed = git("grep", "-ho", "w[0-9][0-9]*w", "HEAD").split()
            self.faults += (f"{machine} lost {word}" for word in set(self.owed) - set(committed))
            self.faults += filter(None, [git("status", "--porcelain"), git("fsck", "--strict", "--no-dangling")])
            self.faults += (finding["message"] for finding in (self.call(machine, "doctor") or {}).get("results", ()))
            self.faults += ["a hand edit that nobody made"] * ("hand-edit" in git("log", "--format=%s"))
            trees.add(git("rev-parse", "HEAD^{tree}"))
        self.faults += ["the machines differ"] * (len(trees) > 1)


with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
    run = Run(Path(folder), float(sys.argv[1]) if sys.argv[1:] else 180)
    with ThreadPoolExecutor(17) as pool:
        list(pool.map(run.work, range(17)))
    run.account()
killed = sum(count for (_, status), count in run.endings.items() if status < 0)
print(f"{run.endings.total()} commands, {killed} killed, {run.endings['sync', 0]} syncs, {len(run.owed)} writes")
print("\n".join(run.faults) or "None was lost, and no command failed.")
sys.exit(bool(run.faults))
