import pytest
from support.hooks import ids_in


def test_a_prompt_gets_at_most_three_strong_matches_once_each(api):
    api.load([{"title": f"Postgres connection pool note {word}"} for word in ("alpha", "beta", "gamma", "delta")])
    api.load([{"title": "Go on call rotation is ok to swap"}, {"title": "The button styles live in the theme folder"}])
    for idle in ("ok, go on", "Yes please!", "/clear", "", "rename the button handler in the checkout form tests"):
        assert api.prompt(idle) == ""

    counts = [api.prompt("please fix the postgres connection pool").count("[api]") for _ in range(3)]
    assert counts == [3, 1, 0]
    assert api.prompt("the postgres connection pool", session="s2").count("[api]") == 3
    assert "theme folder" in api.hook("SessionStart", source="compact")
    assert api.prompt("button styles") == ""


def test_a_long_report_finds_its_answer_and_one_from_another_field_does_not(api):
    api.load([{"title": f"Worker {n} retries the queue when the request to service {n} fails"} for n in range(60)])
    id = api.remember("Thumbnail uploads time out behind the proxy", "--body", "Raise proxy_read_timeout for uploads.")
    chatter = " ".join(f"then we looked at step{n} and the request fails" for n in range(40))
    assert ids_in(api.prompt(f"Uploads of a thumbnail time out\n{chatter} thumbnail uploads via the proxy")) == [id]
    assert api.prompt(f"The mail client crashes when printing a bookmark\n{chatter}", session="s2") == ""


@pytest.fixture
def shops(machine):
    here, there = machine.project("here", "--shared"), machine.project("there", "--shared")
    return here, there, there.remember("Stripe webhook signatures need the raw body", "--body", "secretcanary")


def test_a_strong_match_elsewhere_is_pointed_to_once_without_its_text(shops):
    here, _, id = shops
    line = here.prompt("why do stripe webhook signatures fail?")
    assert line == f"gitbrain: project there may have solved this. To read it: gitbrain show {id} --all-projects"
    assert "secretcanary" in here.text(*line.rpartition("gitbrain ")[2].split())
    assert here.prompt("why do stripe webhook signatures fail?") == ""


def test_nothing_points_elsewhere_for_a_weak_match_a_private_project_or_an_answer_here(shops):
    here, there, _ = shops
    assert here.prompt("rename the body of the invoice mail") == ""
    own = here.remember("Stripe webhook signatures expire after five minutes")
    assert ids_in(here.prompt("stripe webhook signatures")) == [own]
    assert here.prompt("stripe webhook signatures") == ""
    here.text("retract", own, "--why", "wrong")
    there.text("private")
    assert here.prompt("stripe webhook signatures", session="s2") == ""
