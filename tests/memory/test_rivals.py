"""An old decision does not come without its replacement, though nobody has linked the two."""

import pytest
from support.hooks import ids_in, read

OLD = "Sessions are stored in Redis", "--body", "Login sessions live in Redis, so any web node can serve a user."
NEW = "Moved session state into Postgres", "--body", "Redis evictions logged people out. Sessions are in a table."


@pytest.fixture
def old(api):
    others = ("Invoices have no gaps", "Redis needs maxmemory in staging", "The frontend is built with Vite")
    api.load([{"title": title} for title in others])
    (api.directory / "login.py").write_text("pass\n")
    return api.remember(*OLD, "--type", "decision", "--date", "2026-03-01", "--ref", "login.py")


def test_the_later_one_comes_first_wherever_the_earlier_is_given(api, old):
    new = api.remember(*NEW, "--date", "2026-09-01")
    assert api.recall("which web node can serve a login") == [new, old]
    assert api.recall("which web node can serve a login", "-n", "1") == [new]
    assert ids_in(api.prompt("can any web node serve a user's login sessions?")) == [new, old]
    assert ids_in(read(api, "login.py", session="other")) == [new, old]
    for arguments in (["recall", "node"], ["recall", "node", "--type", "decision"], ["show", old], ["brief"]):
        assert f"from 2026-03-01; a later one, from 2026-09-01, may replace it: {new}" in api.text(*arguments)
    assert api.recall("node", "--type", "decision") == api.recall("node", "--strict") == [old]
    assert api.recall("evictions") == [new]
    assert api.json("show", old)["status"] == "live"


@pytest.mark.parametrize("link", ["supersedes", "holds_with"])
def test_an_agent_is_told_of_a_rival_and_settles_it_once(api, old, link):
    with api.mcp() as agent:
        reply = agent.call("remember", title=NEW[0], body=NEW[2])
        new = reply.split()[2]
        assert f"It may replace, from 2026-03-01: {old} {OLD[0]}" in reply
        assert f"revise {new}, edit, with supersedes {old}" in reply
        assert api.json("review")["totals"]["rivals"] == 1
        agent.call("revise", id=new, action="edit", **{link: old})
    assert api.recall("node") == ([] if link == "supersedes" else [old])
    assert "rivals" not in api.json("review")["totals"]


def test_to_dismiss_a_pair_is_to_say_that_both_hold(api, old):
    api.remember(*NEW)
    api.text("review", "--dismiss", api.json("review")["results"][0]["id"])
    assert api.recall("node") == [old]


def test_other_scopes_and_episodes_are_no_rivals(api):
    api.remember("The pool is capped at 20", "--scope", "db:postgres")
    assert api.json("remember", "The pool is capped at 50", "--scope", "db:redis")["rivals"] == []
    assert api.json("remember", "We capped the pool at 30", "--type", "episode")["rivals"] == []


def test_restoring_says_that_the_correction_is_live_too(api, old):
    new = api.remember(*NEW, "--supersedes", old)
    assert f"Its correction {new} is live too" in api.text("restore", old)


def test_a_replacement_that_is_linked_later_takes_over_the_pin_but_no_rule(api):
    old = api.remember("Use npm to install", "--rule", "must", "--pin")
    new = api.remember("Use pnpm to install")
    assert f"gitbrain edit {new} --rule must" in api.run("edit", new, "--supersedes", old).err
    assert [api.json("show", new)[name] for name in ("pinned", "rule")] == [True, None]
