import json
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from support.canaries import TOKEN
from support.repositories import assert_clean, git


def id_in(reply):
    return reply.split("] ")[1][:8]


def test_the_tools_are_few_small_and_hinted(api):
    with api.mcp() as agent:
        tools = agent.tools()
    listed = [tool.model_dump(by_alias=True, exclude_none=True) for tool in tools]
    assert len(tools) <= 12
    assert len(json.dumps({"tools": listed})) <= 6000
    assert {t.name for t in tools if t.annotations.read_only_hint} == {"recall", "show", "brief", "list"}
    assert {t.name for t in tools if t.annotations.destructive_hint} == {"revise"}
    assert {"title", "body"} <= next(t for t in tools if t.name == "remember").input_schema["properties"].keys()


def test_a_day_of_work(machine):
    api, billing = machine.checkout("api", "git@example.com:team/api.git"), machine.project("billing", "--shared")
    foreign = billing.remember("Invoices round half to even")
    with api.mcp(env={"PYTHONIOENCODING": "cp1252"}) as agent:
        assert "No memory matches" in agent.call("recall", query="pool")
        assert not (api.home / "own").exists()
        old = id_in(agent.call("remember", title="The pool is 50 Đ→🎉", body=f"key {TOKEN}", tags="db"))
        assert "Đ→🎉" in agent.call("recall", query="pool", n="3")
        assert TOKEN not in agent.call("show", id=old)

        new = id_in(agent.call("remember", title="The pool is 20", supersedes=old, type="constraint"))
        assert old not in agent.call("recall", query="pool")
        assert new in agent.call("brief")

        agent.call("revise", id=new, action="edit", body="five services share it")
        agent.call("revise", id=new, action="retract", why="wrong host")
        assert new not in agent.call("list", what="memories")

        agent.call("revise", id=new, action="restore")
        assert foreign not in agent.call("recall", query="invoices")
        assert f"[billing] {foreign} (untrusted)" in agent.call("recall", query="invoices", all_projects=True)

        task = id_in(agent.call("task", action="add", title="Rotate the keys", when="every monday 9am"))
        assert task in agent.call("list", what="tasks")
        agent.call("task", action="drop", id=task)
        agent.call("measure", name="build", value=9.5, unit="s")
        assert "9.5 s" in agent.call("measure", name="build")
        assert "9.5 s" in agent.call("list", what="measures")

        agent.call("note", project="billing", text="v1 goes on Monday")
        note = billing.json("note", "api", "noted")["id"]
        assert note in agent.call("list", what="notes")
        agent.call("note", ack=note)
    assert api.json("show", new)["body"] == "five services share it"
    assert not api.titles("note", "--inbox")
    assert billing.titles("note", "--inbox") == ["v1 goes on Monday"]

    (session,) = {change["session"] for change in api.json("log", new)["results"]}
    api.text("undo", "--session", session, "--apply")
    assert api.titles() == []
    assert_clean(api.brain)


def test_errors_say_what_to_do_and_results_are_bounded(api):
    api.load([{"title": f"pool {n} " + "long " * 60, "body": "word " * 5000} for n in range(40)])
    with api.mcp() as agent:
        assert "recall takes: query" in agent.error("recall", text="pool")
        assert "title is missing" in agent.error("remember", body="x")
        assert "whole number" in agent.error("recall", query="pool", n=[1])
        assert "edit, retract, restore" in agent.error("revise", id="abc", action="purge")
        assert "needs why" in agent.error("revise", id="abc", action="retract")
        assert "gitbrain recall" in agent.error("show", id="zzzzzzzz")
        assert "1 MB" in agent.error("remember", title="x", body="y" * 1_100_000)
        assert "The tools are" in agent.error("purge")

        found = agent.call("recall", query="pool", n=1000)
        assert len(found) <= 12_000
        assert found.endswith(("more", "less."))
        pages = [agent.call("show", id=id_in(found), page=page) for page in (1, 2, 3, 4)]
    assert pages[0].endswith("page=2")
    assert "page=" not in pages[3]
    assert "".join(pages).count("word") == 5000


def test_a_private_project_neither_speaks_nor_is_named(machine):
    hush, api = machine.project("hush", "--shared", "--private"), machine.project("api", "--shared")
    hush.remember("pool")
    with hush.mcp() as agent:
        for reply in (agent.error("note", project="api", text="x"), agent.error("remember", title="x", is_global=True)):
            assert "private" in reply
            assert "--yes" not in reply

    with api.mcp() as agent:
        assert agent.error("recall", query="[hush] pool") == agent.error("recall", query="[nosuch] pool")
        assert agent.error("note", project="hush", text="x") == agent.error("note", project="nosuch", text="x")


def test_a_server_never_guesses_its_project(api, tmp_path):
    id = api.remember("The pool is 20")
    at_home, other = api.at(tmp_path / "user"), api.at("..").checkout("other")
    git(at_home.directory, "init", "-q")
    with at_home.mcp() as agent:
        assert "in no project" in agent.call("recall", query="pool")
        assert id not in agent.call("brief")
        assert "--pin" in agent.error("remember", title="x")

    with at_home.mcp(env={"CLAUDE_PROJECT_DIR": str(api.directory)}) as agent:
        assert id in agent.call("brief")
    with api.mcp(env={"GITBRAIN_DIR": "${workspaceFolder}"}) as agent:
        assert "in no project" in agent.call("brief")

    with other.mcp(env={"GITBRAIN_PIN": str(api.directory)}) as agent:
        assert "pinned" in agent.error("brief")
        assert "pinned" in agent.error("remember", title="x")

    with at_home.mcp("--pin", api.directory) as agent:
        assert id in agent.call("recall", query="pool")
        at_home.text("ignore")
        assert "ignored" in agent.error("recall", query="pool")


def test_a_running_server_sees_what_others_do(api):
    id = api.remember("The pool is 20")
    with api.mcp() as agent:
        assert id in agent.call("recall", query="pool")
        assert api.remember("The pool drains at night") in agent.call("recall", query="drains")
        api.file(id).write_text(api.file(id).read_text().replace("20", "twenty"))
        time.sleep(1)
        assert id in agent.call("recall", query="twenty")
        api.text("share", "--apply")
        agent.call("remember", title="after the move")
        assert api.at_terminal("purge", id, "--apply", typing=id).status == 0
        assert id not in agent.call("recall", query="pool")
    assert sorted(api.titles()) == ["The pool drains at night", "after the move"]


def test_eight_servers_lose_and_refuse_nothing(machine):
    api = machine.checkout("api")

    def work(server):
        with api.mcp() as agent:
            return [id_in(agent.call("remember", title=f"fact {server} {n}")) for n in range(10)]

    with ThreadPoolExecutor(8) as pool:
        ids = [id for found in pool.map(work, range(8)) for id in found]
    assert sorted(api.exported()) == sorted(ids)
    assert len(ids) == 80
    assert_clean(api.brain)


def test_the_server_ends_with_its_input_and_no_other_command_loads_the_sdk(api):
    assert api.process("mcp") == (0, "", "")
    script = (
        "import sys; from gitbrain.cli.main import main; main(['--help']); main(['install', 'claude', '--dry-run']); "
    )
    script += "main(['doctor']); import gitbrain.mcp.calls; assert 'mcp' not in sys.modules"
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True, cwd=api.directory)


def test_tools_take_arguments_as_hosts_and_models_send_them(api):
    old = [api.remember(title) for title in ("one", "two")]
    with api.mcp() as agent:
        assert {tool.annotations.open_world_hint for tool in agent.tools()} == {False}
        agent.call(
            "remember",
            title="x",
            tags='["db", "ops"]',
            refs="['a.py']",
            supersedes=json.dumps(old),
            wait_for_previous=True,
        )
    (entry,) = api.json("list")["results"]
    assert (entry["tags"], entry["refs"], entry["supersedes"]) == (["db", "ops"], ["a.py"], old)


def test_agents_weigh_memories_and_listen(api):
    id = api.remember("The pool is 20")
    with api.mcp() as agent:
        assert "(evidenced)" in agent.call("feedback", id=id, verdict="confirm", text="SHOW POOLS")
        assert "evidence" in agent.error("feedback", id=id, verdict="confirm")
        assert "(disputed)" in agent.call("feedback", id=id, verdict="object", text="50 in the config")
        assert "(evidenced)" in agent.call("feedback", id=id, verdict="answer", text="that is staging")
        agent.call("feedback", id=id, verdict="helped")
        said = agent.call("capture", text="No, never mock it").split()[2]
        assert "(never)" in agent.call("remember", title="Mock the database", rule="never", from_id=said)
        agent.call("whoami", observe="editor=vim", evidence="said so")
        assert "editor = vim | evidence: said so" in agent.call("whoami")
    assert len(api.json("show", id)["events"]) == 4
