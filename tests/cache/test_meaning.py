import pytest
from support.repositories import all_bytes
from support.users import wait_for_the_worker

import gitbrain
from gitbrain.home.home import Home

FACTS = ["The connection pool is capped at 20", "Invoices round half to even", "Staging is wiped every night"]
PARAPHRASE = "when does the test environment get erased"


@pytest.fixture
def api(api, model_folder):
    api.load({"title": title, "type": "decision" if "pool" in title else "fact"} for title in FACTS)
    api.text("config", "set", "semantic-model", model_folder)
    assert "Embedded 3" in api.text("config", "set", "semantic", "true")
    yield api
    wait_for_the_worker(api)


def test_a_paraphrase_is_found_through_every_interface_but_the_hook(api):
    assert api.recall(PARAPHRASE) == []
    assert api.prompt(PARAPHRASE) == ""
    assert api.titles("recall", "--semantic", PARAPHRASE) == [FACTS[2]]
    assert [entry.title for entry in gitbrain.open(api.directory).recall(PARAPHRASE, semantic=True)] == [FACTS[2]]
    assert api.recall(PARAPHRASE, "--semantic", "--type", "decision") == api.recall("zebra", "--semantic") == []

    with api.mcp() as agent:
        assert FACTS[2] in agent.call("recall", query=PARAPHRASE)
        id = agent.call("remember", title="Passwords are hashed with argon2").split()[2]
        assert id in agent.call("recall", query="argon2")
        wait_for_the_worker(api)
        assert id in agent.call("recall", query="how do we protect login credentials")
        api.text("retract", id, "--why", "wrong")
        assert id not in agent.call("recall", query="how do we protect login credentials")


def test_vectors_are_a_cache_and_stay_behind_the_wall(api):
    hush = api.at("..").project("hush", "--shared", "--private")
    hush.remember("The sandbox is deleted daily")
    wait_for_the_worker(api)
    before = api.json("recall", "--semantic", "--all-projects", PARAPHRASE)
    assert [entry["title"] for entry in before["results"]] == [FACTS[2]]

    for damage in (lambda file: file.unlink(), lambda file: file.write_bytes(b"garbage" * 999)):
        for file in (api.home / "state/cache").glob("*-vectors-*"):
            damage(file)
        assert api.titles("recall", "--semantic", "staging") == [FACTS[2]]
        wait_for_the_worker(api)
        assert api.json("recall", "--semantic", "--all-projects", PARAPHRASE) == before


def test_a_purge_takes_the_vector_too(api):
    (id,) = api.recall("staging")
    (file,) = (api.home / "state/cache").glob("*-vectors-*")
    from gitbrain.cache import model

    vector = model.in_use(Home(str(api.home))).embed(FACTS[2]).astype("float16").tobytes()[:64]
    assert vector in file.read_bytes()
    assert api.at_terminal("purge", id, "--apply", typing=id).status == 0

    wait_for_the_worker(api)
    assert vector not in all_bytes(api.home)
    assert api.recall("database sessions limit", "--semantic")


def test_a_missing_model_is_reported_and_never_fetched_unasked(machine, tmp_path):
    api = machine.project("api")
    id = api.remember(FACTS[0])
    assert "is off" in api.run("recall", "--semantic", "pool").err

    api.text("config", "set", "semantic-model", tmp_path)
    assert api.error("config", "set", "semantic", "true", status=1)["code"] == "no-model"
    for name in ("tokenizer.json", "model.onnx"):
        (tmp_path / name).write_text("{}")
    assert "cannot be used" in api.error("config", "set", "semantic", "true", status=1)["message"]
    assert api.json("config", "get", "semantic")["value"] is False

    api.text("config", "unset", "semantic-model")
    with (api.home / "config.yaml").open("a") as config:
        config.write("semantic: true\n")
    done = api.run("recall", "--semantic", "pool")
    assert id in done.out
    assert "model is missing" in done.err
    assert not (api.home / "models").exists()
