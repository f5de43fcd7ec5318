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
