"""Writers, readers, MCP servers, hooks and a syncing clone, killed at random. Every acknowledged write must survive.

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
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from gitbrain.hosts import commands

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

    def start(self, command):
        environment = os.environ | {"GITBRAIN_HOME": str(self.root / "here-home")}
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, cwd=self.root / "here", env=environment, start_new_session=True, **pipes)

    def serve(self, number):
        """A server that takes writes, and answers the hooks, until it is killed."""
        chance = random.Random(number)
        while time.time() < self.until:
            with suppress(BrokenPipeError), self.start([sys.executable, "-m", "gitbrain", "mcp"]) as server:
                threading.Timer(chance.uniform(2, 12), server.kill).start()
                while True:
                    word = f"w{next(self.numbers)}w"
                    params = {"name": "remember", "arguments": {"title": word}}
                    server.stdin.write(json.dumps({"id": 1, "method": "tools/call", "params": params}).encode() + b"\n")
                    server.stdin.flush()
                    if not (line := server.stdout.readline()).endswith(b"\n"):
                        break
                    is_stored = json.loads(line).get("result", {}).get("isError") is False
                    (self.owed if is_stored else self.faults).append(word if is_stored else line.decode())
                    self.endings["tool", 0] += 1
            self.endings["mcp", -signal.SIGKILL] += 1

    def hook(self, number):
        """A hook that is not killed must exit with 0, and print JSON or nothing."""
        chance, took = random.Random(number), 1.0
        words = commands.Launch([]).hook("claude")
        while time.time() < self.until:
            event = chance.choice(["SessionStart", "UserPromptSubmit", "PostToolUse"])
            call = {"hook_event_name": event, "session_id": f"s{chance.randrange(9)}", "prompt": "which seed was it?"}
            call |= {"tool_name": "Read", "tool_input": {"file_path": "a.py"}}
            start = time.time()
            with self.start(words) as process:
                if chance.random() < KILLED_SHARE:
                    threading.Timer(took * chance.uniform(0.3, 1), process.kill).start()
                out, err = process.communicate(json.dumps(call).encode())
            self.endings["hook", process.returncode] += 1
            if process.returncode >= 0:
                took = time.time() - start
                if process.returncode or err or out[:1] not in (b"", b"{"):
                    self.faults.append(f"hook {event}: {out[:200]} {err[-300:]}")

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
    jobs = [run.work] * 17 + [run.serve, run.hook] * 2
    with ThreadPoolExecutor(len(jobs)) as pool:
        list(pool.map(lambda job, number: job(number), jobs, itertools.count()))
    run.account()
killed = sum(count for (_, status), count in run.endings.items() if status < 0)
print(f"{run.endings.total()} commands, {killed} killed, {run.endings['sync', 0]} syncs, {len(run.owed)} writes")
print(f"Killed: {run.endings['mcp', -signal.SIGKILL]} servers and {run.endings['hook', -signal.SIGKILL]} hooks")
print("\n".join(run.faults) or "None was lost, and no command failed.")
sys.exit(bool(run.faults))
