import pytest
from support.marks import shared
from support.repositories import git, plain_clone, tree_of
from support.users import settle

either = pytest.mark.parametrize("pair", [[], ["--shared"]], indirect=True)


def replace(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@either
def test_two_offline_clones_add_100_each(pair):
    for number, user in enumerate(pair):
        user.load({"title": f"note {number} {n}"} for n in range(100))
    here, there = pair
    here.text("sync")
    before = tree_of(there.brain)
    expected = {"came": {"api": {"added": 100}}, "went": {"api": {"added": 100}}}
    assert there.json("sync", "--dry-run")["results"][0].items() >= expected.items()
    assert tree_of(there.brain) == before
    assert there.json("sync")["results"][0].items() >= expected.items()

    settle(*pair)
    assert [len(user.titles()) for user in pair] == [200, 200]
    assert "in step" in here.text("sync")


def test_fields_events_and_lines_merge_and_a_clash_keeps_both(pair):
    here, there = pair
    x = here.remember("X", "--body", "one\ntwo\nthree", "--tag", "old")
    y = here.remember("Y")
    settle(*pair)
    here.text("edit", x, "--title", "X here", "--body", "ONE\ntwo\nthree", "--tag", "a", "--untag", "old")
    replace(here.file(x), "type:", "# a comment\ntype:")
    there.text("edit", x, "--title", "X there", "--body", "one\ntwo\nTHREE", "--tag", "b", "--why", "w")
    there.text("edit", y, "--body", "edited")
    here.text("retract", y, "--why", "gone")
    settle(*pair)
    entry = here.json("show", x)
    assert (entry["body"], sorted(entry["tags"]), entry["why"]) == ("ONE\ntwo\nTHREE", ["a", "b"], "w")
    assert "# a comment" in there.file(x).read_text()
    assert "<<<" not in there.file(x).read_text()
    assert here.json("show", y).items() >= {"body": "edited", "status": "retracted"}.items()

    ((conflict,),) = (found["conflicts"] for found in there.json("conflicts")["results"])
    assert {conflict["current"], conflict["other"]} == {"X here", "X there"}
    assert conflict["other"] in here.text("brief")
    assert conflict["other"] in here.text("conflicts")
    assert there.json("resolve", x, "--other")["title"] == conflict["other"]

    settle(*pair)
    assert here.text("conflicts") == "No conflicts.\n"
    assert here.error("resolve", x, status=1)


def test_an_edit_beats_a_deletion_and_follows_a_rename(pair):
    here, there = pair
    ids = [here.remember(title) for title in ("deleted", "renamed", "gone")]
    settle(*pair)
    here.file(ids[0]).unlink()
    here.file(ids[1]).rename(here.memories / "new name.md")
    here.file(ids[2]).unlink()
    for id in ids[:2]:
        there.text("edit", id, "--body", "edited")
    settle(*pair)
    assert sorted(here.recall("edited")) == sorted(ids[:2])
    assert len(here.titles()) == 2
    assert there.file(ids[1]).name == "new name.md"


def test_a_file_that_cannot_be_parsed_keeps_both_versions(pair):
    here, there = pair
    id = here.remember("title")
    settle(*pair)
    replace(here.file(id), "title: title", "source: a: broken")
    there.text("edit", id, "--body", "fine")
    for number, user in enumerate(pair):
        (user.memories / "notes.md").write_text(f"notes {number}")
    settle(*pair)
    texts = "".join(file.read_text() for file in here.memories.rglob("*.md"))
    assert all(text in texts for text in ("a: broken", "fine", "notes 0", "notes 1"))
    assert len(here.json("conflicts")["files"]) == 2


@shared
def test_private_beats_not_private(pair):
    here, there = pair
    here.text("private")
    settle(*pair)
    here.text("private", "--off", "--yes")
    there.remember("written in private")
    assert there.at_terminal("sync", typing="api").status == 0

    settle(*pair)
    assert here.json("init")["private"]
    here.text("private", "--off", "--yes")
    settle(*pair)
    assert not there.json("init")["private"]


@shared
def test_both_names_and_descriptions_are_kept(pair):
    for user, word in zip(pair, ("one", "two"), strict=True):
        user.remember(word)
        user.text("describe", "--does", word)
        user.text("relabel", word)
    settle(*pair)
    here, there = pair
    assert sorted(there.titles()) == ["one", "two"]

    others = {conflict["field"]: conflict["other"] for conflict in here.json("conflicts")["project"]}
    here.text("resolve", "--project", "--other")
    settle(*pair)
    assert there.json("describe").items() >= {"project": others["name"], "does": others["does"]}.items()


def test_an_unconfigured_clone_puts_no_markers_in_a_record(pair, origin, tmp_path):
    here, _ = pair
    id = here.remember("X")
    here.text("sync")
    plain = plain_clone(origin, tmp_path)
    (file,) = plain.rglob(f"*{id}.md")
    replace(file, "title: X", "title: plain")
    git(plain, "commit", "-qam", "x")
    here.text("edit", id, "--title", "here")
    here.text("sync")
    with pytest.raises(AssertionError):
        git(plain, "pull", "--no-rebase")
    assert "<<<" not in file.read_text()
