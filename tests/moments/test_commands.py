import json

import pytest
from support.hooks import failed, ids_in, ran

QUOTES = {
    "audit": {"title": "`alembic downgrade` drops the audit table"},
    "build": {"title": "The bundle needs 8 GB", "body": "Set the heap before `npm run build`."},
    "pytest": {"title": "pytest needs the database up"},
    "push": {"title": "Never git push --force to a release branch"},
    "script": {"title": "`./scripts/deploy.sh` restarts the workers"},
    "remove": {"title": "`rm -rf var/cache` signs everyone out"},
    "looks": {"title": "`git status` and `ls` are slow on the share"},
    "mention": {"title": "We use `git` and alembic, and may downgrade later", "body": "Prefer pytest fixtures."},
    "listing": {"title": "Commands", "body": "Some prose. " * 60 + "\n```\nalembic upgrade head\n```"},
}
COMMANDS = {
    "alembic downgrade -1": "audit",
    "cd api && DB=x uv run --with psycopg alembic -c a.ini downgrade base 2>&1 | tail -5": "audit",
    "bash -lc 'sudo -u app .venv/bin/python -m alembic downgrade -1'": "audit",
    "docker compose exec -T web alembic downgrade -1": "audit",
    "npm run build": "build",
    "timeout 60 pytest -x tests": "pytest",
    "git -C api push origin main": "push",
    "sh scripts/deploy.sh prod": "script",
    "rm -rf var/cache": "remove",
}
SILENT = [
    "ls -la",
    "git status --short",
    "alembic upgrade head",
    "alembic downgrade --help",
    "npm run lint",
    "rm -rf build",
    "git commit -m 'explain alembic downgrade'",
    "grep -r 'alembic downgrade' .",
    "cat > notes <<EOF\nalembic downgrade -1\nEOF",
    "echo 'left open",
]


def test_a_command_brings_the_memories_that_quote_it_and_no_others(api):
    api.load([memory | {"source": name} for name, memory in QUOTES.items()])
    names = {entry["id"]: entry["source"] for entry in api.json("list")["results"]}
    brought = {line: [names[id] for id in ids_in(ran(api, line, session=line))] for line in [*COMMANDS, *SILENT]}
    assert brought == {line: [name] for line, name in COMMANDS.items()} | {line: [] for line in SILENT}
    assert "(command alembic downgrade)" in ran(api, "alembic downgrade -1")


KNOWN = {
    "slots": {"title": "Lower the pool in CI", "body": "Or: remaining connection slots are reserved, from Postgres."},
    "yaml": {"title": "Install PyYAML by hand", "body": "Else: ModuleNotFoundError: No module named 'yaml'"},
    "port": {"title": "EADDRINUSE means that the last dev server is still running"},
    "lock": {
        "title": "A stale lock",
        "body": "09:14:02 fatal: Unable to create '/srv/a/.git/index.lock': File exists.",
    },
    "other": {"title": "The tests read their config from a YAML file"},
}
NOISE = "".join(f"12:00:{n:02} INFO step {n} passed\nERROR retry {n} of the metrics upload\n" for n in range(400))
ERRORS = {
    f"{NOISE}psycopg2.OperationalError: FATAL: remaining connection slots are reserved for roots\n{NOISE}": "slots",
    "Traceback:\n  File \"/a/b.py\", line 3\nModuleNotFoundError: No module named 'yaml'": "yaml",
    "\x1b[31mError: listen EADDRINUSE: address already in use 127.0.0.1:3000\x1b[0m": "port",
    "2027-01-05T17:40:11Z fatal: Unable to create '/home/b/c/.git/index.lock': File exists.": "lock",
}
UNKNOWN = [
    "ModuleNotFoundError: No module named 'requests'",
    "FAILED tests/test_a.py::test_b - assert 1 == 2",
    NOISE,
    "",
]


@pytest.fixture
def names(api):
    api.load([memory | {"source": name} for name, memory in KNOWN.items()])
    return {entry["id"]: entry["source"] for entry in api.json("list")["results"]}


def test_an_error_brings_what_is_known_of_it_wherever_it_stands(api, names):
    outputs = [*ERRORS, *UNKNOWN]
    brought = [
        [names[id] for id in ids_in(failed(api, "make", text, session=str(n)))] for n, text in enumerate(outputs)
    ]
    assert brought == [[name] for name in ERRORS.values()] + [[]] * len(UNKNOWN)


ERROR = "ModuleNotFoundError: No module named 'yaml'"


@pytest.mark.parametrize(
    ("host", "event", "tool", "result"),
    [
        ("codex", "PostToolUse", "Bash", {"tool_response": ERROR}),
        ("gemini", "AfterTool", "run_shell_command", {"tool_response": {"llmContent": f"{ERROR}\nExit Code: 1"}}),
        ("cursor", "postToolUse", "Shell", {"tool_output": json.dumps({"stdout": ERROR, "exitCode": 1})}),
        ("hermes", "transform_tool_result", "terminal", {"result": json.dumps({"output": ERROR, "exit_code": 1})}),
    ],
)
def test_each_hosts_failure_is_recognised(api, names, host, event, tool, result):
    call = {"tool_name": tool, "tool_input": {"command": "make"}, "workspace_roots": [str(api.directory)]}
    assert "(error) Install PyYAML" in api.hook(event, host, **call, **result)


def test_only_a_failure_is_looked_up(api, names):
    assert ran(api, "make", ERROR) == ""
    assert ran(api, "grep -r Error log | head", ERROR) == ""
    assert failed(api, "make", ERROR, is_interrupt=True) == ""
    assert "PyYAML" in ran(api, "make 2>&1 | tail -5", ERROR)
