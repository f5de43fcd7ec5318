from support.sample import ago
from support.users import settle


def test_feedback_moves_rank_a_bounded_amount_alike_on_every_machine(pair, in_session):
    here, there = pair
    here.load([{"title": f"pool note {n}", "created": ago(n + 1)} for n in range(60)] + [{"title": "pool"}])
    exact, *notes = here.recall("pool", "-n", "100")
    before = here.json("recall", "note")["results"][0]["score"]
    for _ in range(3):
        here.text("feedback", notes[-1], "--helped")
    once = here.json("recall", "note")["results"][0]
    assert once["id"] == notes[-1]
    assert len(once["events"]) == 1

    for session in range(20):
        in_session(str(session))
        here.text("feedback", notes[-1], "--helped")
    here.text("feedback", notes[0], "--helped")
    here.text("feedback", notes[0], "--wrong")
    assert once["score"] < here.json("recall", "note")["results"][0]["score"] < before * 1.25

    settle(*pair)
    assert here.recall("pool note", "-n", "60") == there.recall("pool note", "-n", "60")
    assert there.recall("pool note", "-n", "1") == [notes[-1]]
    assert there.recall("note", "-n", "60")[-1] == notes[0]
    assert exact
    assert here.json("ladder", notes[-1])["rung"] == "stated"


def test_feedback_stays_in_its_project(machine):
    api, web = machine.project("api", "--shared"), machine.project("web", "--shared")
    ids = [api.remember("Retry with jitter", "--global"), api.remember("Retry at most twice")]
    before = web.json("recall", "retry", "--all-projects")
    for id in ids:
        api.text("feedback", id, "--wrong")
    assert web.json("recall", "retry", "--all-projects") == before
    assert all(len(entry["events"]) == 1 for entry in api.json("recall", "retry")["results"])


def test_what_helped_together_is_related_until_that_fades(api, in_session):
    one, two, three = (api.remember(title) for title in ("pool", "cache", "queue"))
    for session, id in (("a", one), ("a", two), ("b", three)):
        in_session(session)
        api.text("feedback", id, "--helped")
    assert f"related: {two} cache" in api.text("show", one)
    assert api.json("show", three)["related"] == []

    at = api.json("show", two)["events"][0]["at"]
    api.file(two).write_text(api.file(two).read_text().replace(f"'{at}'", f"'{ago(90)}'"))
    assert api.json("show", one)["related"] == []
