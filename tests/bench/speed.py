"""Whole-process timings, as multiples of the floor F: starting Python with click, sqlite3 and json.

python tests/bench/speed.py [--text memories.jsonl] [--runs 21] [SCENARIO ...]
"""

import argparse
import compileall
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote
from urllib.request import ProxyHandler, build_opener

from anyio.from_thread import start_blocking_portal
from corpus import Corpus
from mcp import Client, StdioServerParameters

import gitbrain
from gitbrain.home import wishes
from gitbrain.home.home import Home
from gitbrain.projects.drift.files import Files

GITBRAIN = str(Path(sys.executable).with_name("gitbrain"))
# A child's peak memory starts from its parent's, so a small process does the measuring.
METER = """import os, sys, time
start = time.perf_counter()
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(time.perf_counter() - start, usage.ru_maxrss / 2 ** (20 if sys.platform == "darwin" else 10))
sys.exit(bool(status))"""
FLOOR = [sys.executable, "-c", "import click, sqlite3, json"]


class Bench:
    def __init__(self, root, corpus, runs):
        self.root, self.corpus, self.runs = root, corpus, runs
        self.environment = os.environ | {"GITBRAIN_HOME": str(root / "home")}

    def spawn(self, command, given=b""):
        return subprocess.run(command, env=self.environment, input=given, stdout=subprocess.PIPE, check=True).stdout

    def measure(self, command, given=b""):
        """The seconds and peak megabytes of one process."""
        return [float(figure) for figure in self.spawn([sys.executable, "-S", "-c", METER, *command], given).split()]

    def call(self, project, *arguments):
        return json.loads(self.spawn([GITBRAIN, "-C", str(project), "--json", *arguments]))

    def project(self, name, memories, *init_options):
        directory = self.root / name
        subprocess.run(["git", "init", "-q", directory], check=True)
        subprocess.run(["git", "-C", directory, "remote", "add", "origin", f"git@example.com:b/{name}"], check=True)
        self.call(directory, "init", *init_options)
        if memories:
            self.call(directory, "import", str(self.corpus.write(self.root / "in.jsonl", memories)))
        return directory

    def time(self, label, project, arguments, target=None, runs=None):
        """Each run follows a run of the floor, so that both see the same machine."""
        floors, times, peak = [], [], 0
        for _ in range(runs or self.runs):
            command = [GITBRAIN, "-C", str(project), *arguments()]
            floors += (self.measure(FLOOR)[0] for _ in range(1 if runs is None else 7))
            seconds, megabytes = self.measure(command)
            times.append(seconds)
            peak = max(peak, megabytes)
        self.report(label, times, floors, peak, target)

    def time_calls(self, label, call, target=None, pause=0.0, peak=lambda: 0, runs=None):
        """For a server that is running."""
        times = []
        for _ in range(runs or self.runs):
            time.sleep(pause)
            start = time.perf_counter()
            call()
            times.append(time.perf_counter() - start)
        self.report(label, times, [self.measure(FLOOR)[0] for _ in range(9)], peak(), target)

    def report(self, label, times, floors, peak, target):
        median, floor = statistics.median(times), statistics.median(floors)
        verdict = "" if target is None else f"target {target:g} F {'met' if median / floor <= target else 'MISSED'}"
        figures = f"{median / floor:6.2f} F {median * 1000:7.0f} ms (F {floor * 1000:.0f}) {peak:4.0f} MB"
        print(f"  {label:28}{figures}  {verdict}", flush=True)

    def write_singly(self, project, count):
        """A commit each, through the library."""
        os.environ.update(self.environment)
        for _ in range(count):
            memory = self.corpus.memory()
            gitbrain.open(project).remember(memory["title"], memory["body"], type=memory["type"])
        while (turn := wishes.take_turn(Home(os.environ["GITBRAIN_HOME"]))) is None:
            time.sleep(0.1)
        os.close(turn)

    def across(self, project, target):
        self.time(
            "recall --all-projects", project, lambda: ["recall", "--all-projects", "--", self.corpus.title()], target
        )

    def everyday(self, project, read_target, write_target):
        corpus = self.corpus
        self.call(project, "remember", "--global", "A lesson for every project")
        ids = [entry["id"] for entry in self.call(project, "list")["results"]]
        self.time("recall", project, lambda: ["recall", "--", corpus.title()], read_target)
        self.time("recall, one common word", project, lambda: ["recall", "the"], read_target)
        self.time("show", project, lambda: ["show", corpus.random.choice(ids)], read_target)
        self.time("brief", project, lambda: ["brief"], read_target)
        self.time("list", project, lambda: ["list"])
        self.time(
            "remember", project, lambda: ["remember", "--body", corpus.phrase(40), "--", corpus.title()], write_target
        )
        self.time("edit", project, lambda: ["edit", corpus.random.choice(ids), "--tag", corpus.phrase(1)])
        self.time("doctor", project, lambda: ["doctor"], runs=1)


def small(bench):
    """1,000 memories"""
    bench.everyday(bench.project("api", 1000), 1.5, 2.4)


def large(bench):
    """10,000 memories"""
    project = bench.project("api", 0)
    file = bench.corpus.write(bench.root / "in.jsonl", 10_000)
    bench.time("import", project, lambda: ["import", str(file)], 100, runs=1)
    bench.time("export", project, lambda: ["export"], runs=1)
    bench.everyday(project, 2, 2.4)
    bench.time("share --apply", project, lambda: ["share", "--apply"], 100, runs=1)


def many(bench):
    """10,000 memories in 20 projects of the shared brain"""
    projects = [bench.project(f"project-{number}", 500, "--shared") for number in range(20)]
    bench.across(projects[10], 2)


def huge(bench):
    """100,000 memories in 50 projects of the shared brain"""
    projects = [bench.project(f"project-{number}", 2000, "--shared") for number in range(50)]
    bench.everyday(projects[25], 2, 4)
    bench.across(projects[25], 9)


@contextmanager
def mcp_server(bench, project):
    """Gives a function that calls a tool, and one that tells the server's megabytes."""
    server = StdioServerParameters(command=GITBRAIN, args=["mcp"], env=bench.environment, cwd=project)

    def tool(name, /, **arguments):
        result = portal.call(client.call_tool, name, arguments)
        assert not result.is_error, result
        assert "warning:" not in result.content[0].text, result
        return result.content[0].text

    def peak():
        lines = subprocess.check_output(["ps", "-eo", "rss=,args="], text=True).splitlines()
        return max(int(line.split()[0]) for line in lines if line.endswith(f"{GITBRAIN} mcp")) / 1024

    with start_blocking_portal() as portal, portal.wrap_async_context_manager(Client(server)) as client:
        yield tool, peak


def agents(bench):
    """The MCP server, with 10,000 memories"""
    tools(bench, bench.project("api", 10_000))


def tools(bench, project):
    corpus = bench.corpus
    bench.call(project, "remember", "--global", "A lesson for every project")
    with mcp_server(bench, project) as (tool, peak):
        id = tool("remember", title="first").split()[2]
        for label, call, target, pause in (
            ("recall", lambda: tool("recall", query=corpus.title()), 0.15, 0),
            ("recall, 1.5 s apart", lambda: tool("recall", query=corpus.title()), 0.15, 1.5),
            ("remember", lambda: tool("remember", title=corpus.title(), body=corpus.phrase(40)), 0.35, 0),
            ("show", lambda: tool("show", id=id), None, 0),
            ("brief", lambda: tool("brief"), None, 0),
            ("revise", lambda: tool("revise", id=id, action="edit", body=corpus.phrase(9)), None, 0),
            ("task", lambda: tool("task", action="add", title=corpus.title(), when="friday"), None, 0),
            ("list", lambda: tool("list", what="memories"), None, 0),
            ("feedback", lambda: tool("feedback", id=id, verdict="confirm", text=corpus.phrase(9)), None, 0),
            ("measure", lambda: tool("measure", name="load", value=5), None, 0),
            ("note", lambda: tool("note", project="api", text=corpus.phrase(9)), None, 0),
            ("capture", lambda: tool("capture", text=corpus.phrase(9)), None, 0),
            ("whoami", lambda: tool("whoami"), None, 0),
        ):
            bench.time_calls(f"MCP {label}", call, target, pause, peak)


def semantic(bench):
    """Recall by meaning, with 10,000 memories. This downloads the model."""
    project, corpus = bench.project("api", 10_000), bench.corpus
    bench.time("download and embed", project, lambda: ["config", "set", "semantic", "true"], runs=1)
    bench.time("recall --semantic", project, lambda: ["recall", "--semantic", "--", corpus.title()], runs=5)
    with mcp_server(bench, project) as (tool, peak):
        bench.time_calls("MCP recall", lambda: tool("recall", query=corpus.title()), 0.5, peak=peak)
        bench.time_calls("MCP remember", lambda: tool("remember", title=corpus.title()), peak=peak)


def trust(bench):
    """10,000 memories, of which 2,000 are tied to files and 1,000 have events"""
    project, corpus = bench.project("api", 8000), bench.corpus
    for number in range(200):
        (project / f"file{number}.py").write_text("\n".join(corpus.phrase(6) for _ in range(500)))
    files = Files(Home(bench.environment["GITBRAIN_HOME"]), str(project))
    lines = []
    for number in range(2000):
        ref = f"file{number % 200}.py" + ":100-120" * (number % 2)
        events = [{"id": f"e{number}", "kind": kind, "session": f"s{number // 5}"} for kind in ("helped", "repeated")]
        memory = corpus.memory() | {
            "refs": [ref],
            "anchors": files.anchors(ref, "", "", lambda _: False),
            "events": events * (number % 2),
        }
        lines.append(json.dumps(memory | ({"type": "schema"} if number < 20 else {})) + "\n")
    (bench.root / "in.jsonl").write_text("".join(lines))
    bench.call(project, "import", str(bench.root / "in.jsonl"))
    ids = [entry["id"] for entry in bench.call(project, "list")["results"]]
    bench.time("recall", project, lambda: ["recall", "--", corpus.title()], 2)
    bench.time("recall --for", project, lambda: ["recall", "--for", "file7.py"], 2)
    bench.time("recall of a period", project, lambda: ["recall", "what did we fix last week?"], 2)
    bench.time("brief", project, lambda: ["brief"], 2)
    bench.time("confirm", project, lambda: ["confirm", corpus.random.choice(ids), "--evidence", corpus.phrase(9)])
    bench.time("capture", project, lambda: ["capture", corpus.phrase(12)])
    bench.time("review", project, lambda: ["review"], 40, runs=3)
    pages(bench, project, ids[0])


def pages(bench, project, id):
    """Each request finds the files unchecked for over a second, as a person's does."""
    command = [GITBRAIN, "-C", project, "ui", "--json"]
    with subprocess.Popen(command, env=bench.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE) as server:
        url = json.loads(server.stdout.readline())["url"]
        time.sleep(5)
        opener = build_opener(ProxyHandler({}))
        paths = ["", "memories", "memories?page=300", "memories?q=", f"record/{id}", "tasks", "measures", "review"]
        for path in [*(f"api/{path}" for path in paths), "_all/", "_all/memories"]:

            def get(path=path):
                opener.open(url + path + quote(bench.corpus.title()[:25]) * path.endswith("=")).read()

            bench.time_calls(f"page {path[:20]}", get, 3, pause=1, runs=5)
        server.terminate()


def sync(bench):
    """10,000 memories, two machines and a local bare remote"""
    two_machines(bench, bench.project("api", 10_000))


def two_machines(bench, here):
    origin = str(bench.root / "origin.git")
    subprocess.run(["git", "init", "-q", "--bare", "-b", "main", origin], check=True)
    bench.call(here, "remote", "add", origin)
    bench.call(here, "sync")
    other = Bench(bench.root / "other", bench.corpus, bench.runs)
    other.root.mkdir()
    other.time("clone", other.root, lambda: ["clone", origin], runs=1)
    there = other.project("api", 0)
    other.call(there, "stats")
    bench.time("sync, nothing to do", here, lambda: ["sync"], 5)

    def diverge():
        for side, project in ((other, there), (bench, here)):
            side.write_singly(project, 100)
        other.call(there, "sync")
        return ["sync"]

    bench.time("sync, 100 new on each side", here, diverge, 15, runs=3)


def history(bench):
    """10,000 memories, written one by one"""
    project = bench.project("api", 0)
    first = bench.call(project, "remember", "The first of many")["id"]
    bench.write_singly(project, 10_000)
    git_dir = Path(bench.call(project, "stats")["brain"], ".git")
    print(f"  .git takes {sum(file.stat().st_blocks for file in git_dir.rglob('*')) / 2048:.0f} MB, target 50 MB")
    bench.everyday(project, 2, 2.4)
    bench.time("log", project, lambda: ["log"])
    bench.time("log of the oldest record", project, lambda: ["log", first], runs=1)
    bench.time("undo, dry run", project, lambda: ["undo"])
    bench.time("recall --as-of", project, lambda: ["recall", "--as-of", "1h", "--", bench.corpus.title()], runs=1)
    two_machines(bench, project)


def tasks(bench):
    """2,000 tasks beside 10,000 memories; then 100,000 readings as well"""
    project = bench.project("api", 10_000)
    corpus, folder = bench.corpus, Path(bench.call(project, "stats")["brain"], "projects", "api")

    def by_hand(kind, number, header):
        file = folder / kind / f"part-{number // 250}" / f"{number}.md"
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(f"---\nid: {kind[0]}{number}\ncreated: 2026-01-01\n{header}---\n", encoding="utf-8")

    for number in range(2000):
        schedule = "repeat: every monday 9am\nzone: Europe/Berlin\n" * (number % 10 == 0)
        by_hand("tasks", number, f"title: {corpus.phrase(6)}\ndue: {2025 + number % 4}-03-01\n{schedule}")
    bench.call(project, "doctor", "--fix")
    bench.time("task list", project, lambda: ["task", "list"], 2)
    bench.time("brief", project, lambda: ["brief"], 2)
    bench.time("task add", project, lambda: ["task", "add", corpus.phrase(6), "--when", "friday 9am"], 3.2)
    bench.time("task add, repeating", project, lambda: ["task", "add", corpus.phrase(6), "--when", "daily 17:00"], 3.2)
    for number in range(2000):
        events = "".join(
            f"- {{kind: reading, value: {n}, date: '2026-01-01T{n % 24:02}:{number % 60:02}:00Z', label: r{number}}}\n"
            for n in range(50)
        )
        by_hand("measures", number, f"measure: load\nstep: {number}\nevents:\n{events}")
    bench.call(project, "doctor", "--fix")
    bench.time("measure add", project, lambda: ["measure", "add", "load", "5"])
    bench.time("measure list", project, lambda: ["measure", "list"])
    bench.time("measure series", project, lambda: ["measure", "series", "load"])


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (small, large, many, huge, agents, semantic, trust, sync, history, tasks)
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(SCENARIOS))
    parser.add_argument("--text", type=Path, help="JSON Lines to take titles and bodies from")
    parser.add_argument("--runs", type=int, default=21)
    parser.add_argument("--keep", type=Path, help="build the brains in this folder, and leave them there")
    options = parser.parse_args()
    # As an install does, even where PYTHONDONTWRITEBYTECODE is set.
    compileall.compile_dir(gitbrain.__path__[0], quiet=1)
    for name in options.scenarios or SCENARIOS:
        print(SCENARIOS[name].__doc__, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            root = options.keep / name if options.keep else Path(folder)
            root.mkdir(parents=True, exist_ok=True)
            SCENARIOS[name](Bench(root, Corpus(options.text), options.runs))


if __name__ == "__main__":
    main()
