"""Files as people edit and save them."""

import pytest
import yaml
from hypothesis import example, given
from hypothesis import strategies as st
from support.repositories import assert_clean, git

from gitbrain.records import recordfile, yamltext
from gitbrain.records.record import new_record
from gitbrain.records.splice import splice

LAUGHS = b"".join(b"a%d: &a%d [%s]\n" % (n + 1, n + 1, b"*a%d," % n * 9) for n in range(15))
CLEAN = "---\nid: abcdefgh\ntitle: Pool size\ntags: [a, b]\ncreated: 2026-05-26T00:00:00Z\n---\nOne\n\nTwo\n"


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n" + CLEAN.replace("---\n", "--- \n") + "\n\n",
        CLEAN.rstrip(),
        CLEAN.replace("[a, b]", "a, b"),
        CLEAN.replace("[a, b]", "'#a #b'"),
        CLEAN.replace(" [a, b]", "\n  - a\n  - b"),
        CLEAN.replace("title:", "Title:").replace("tags:", "TAGS:"),
        CLEAN.replace("title: ", "title:\t"),
        CLEAN.replace("T00:00:00Z", ""),
        CLEAN.replace("2026-05-26T00:00:00Z", "2026-05-26 02:00 +02:00"),
        CLEAN.replace("2026-05-26T00:00:00Z", "May 26, 2026"),
        CLEAN.replace("---\nOne", "why:\nsupersedes: null\n---\nOne"),
    ],
)
def test_a_file_as_people_save_it_reads_and_edits_like_the_clean_one(api, text):
    file = api.memories / "note.md"
    file.write_text(CLEAN)
    clean = api.json("show", "abcdefgh")
    file.write_bytes(text.encode())
    assert api.json("show", "abcdefgh") == clean
    assert api.json("edit", "abcdefgh", "--tag", "c")["tags"] == ["a", "b", "c"]
    assert len(set(file.read_bytes().splitlines(True)) - set(text.encode().splitlines(True))) == 1
    assert_clean(api.brain)


def test_a_tag_is_a_one_line_diff_after_the_hand_edit_has_its_own_commit(api):
    header = (
        "# keep me\nid: abcdefgh\nmine:\n    - 017  # odd\n    - {a:   no}\ncreated: 2026-05-26\ntags: [a]   # why\n"
    )
    (api.memories / "note.md").write_text(f"---\n{header}\n---\n\nBody  \n\n\n")
    api.text("edit", "abcdefgh", "--tag", "b")
    changed = git(api.brain, "show", "-U0", "--format=").splitlines()[5:]
    assert changed == ["-tags: [a]   # why", "+tags: [a, b]   # why"]
    assert [subject.split()[0] for subject in api.subjects()] == ["edit", "hand-edit", "init"]


@pytest.mark.parametrize(
    "text", ["# Pool\n\nIt is 20.\n", "---\nPool\n---\nIt is 20.\n\n---\nEnd", "---\n# Pool\n---\n"]
)
def test_plain_markdown_is_a_memory_and_loses_no_text(api, text):
    file = api.memories / "Capacity planning.md"
    file.write_text(text)
    (entry,) = api.json("recall", "capacity")["results"]
    assert (entry["title"], entry["body"]) == ("Pool", text.strip())
    assert api.json("edit", entry["id"], "--tag", "x").items() >= {"id": entry["id"], "body": entry["body"]}.items()
    file.rename(file.with_name("moved.md"))
    assert api.recall("pool") == [entry["id"]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"---\nsource: a: b\n---\npool", "line 2"),
        (b"---\ntitle: pool\nno end", "closing"),
        (b"---\ntitle: a\nTitle: b\n---\npool", "twice"),
        ("---\ntitle: café pool\n---\n".encode("cp1252"), "UTF-8"),
        ("---\ntitle: pool\n---\n".encode("utf-16"), "UTF-8"),
        (b"pool " * 300_000, "1 MB"),
        (b"---\na: " + b"[" * 200_000 + b"\n---\n", "nest"),
        (b"---\na: &a [*a]\n---\n", "anchor"),
        (b"---\na0: &a0 x\n" + LAUGHS + b"---\n", "aliases"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unreadable_file_is_named_and_stops_nothing(api, content, cause):
    file = api.memories / "broken.md"
    file.write_bytes(content)
    id = api.remember("pool")
    result = api.run("recall", "pool")
    assert result.status == 0
    assert id in result.out
    assert "broken.md" in result.err
    assert cause in result.err
    assert "gitbrain doctor" in api.text("brief")
    assert "broken.md" in api.run("edit", "zzzzzzzz", "--tag", "x").err

    doctor = api.run("doctor", "--fix")
    assert doctor.status == 1
    assert "broken.md" in doctor.out
    assert file.read_bytes() == content


def test_an_ambiguous_date_is_named_and_the_rest_is_served(api):
    (api.memories / "a.md").write_text("---\ncreated: 01/02/2026\n---\npool")
    result = api.run("recall", "pool")
    assert "pool" in result.out
    assert "01/02/2026" in result.err


texts = st.text(st.characters(codec="utf-8") | st.sampled_from("\n-:#'\"[{*& "), max_size=12)
keys = st.text("abc_", min_size=1, max_size=2)
values = st.recursive(
    texts, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3), max_leaves=6
)
mappings = st.dictionaries(keys, values, max_size=4)


@given(texts, texts, st.lists(texts, max_size=3))
def test_what_is_rendered_parses_back(title, body, tags):
    record = new_record({"id": "abcdefgh", "title": title, "tags": tags, "refs": tags}, body)
    assert recordfile.parse(recordfile.render(record)).record == record


@given(mappings, mappings, st.sampled_from([False, None, True]), st.sampled_from([2, 4]))
@example({"a": ""}, {"a": ["?0", [":0"]]}, True, 2)
def test_splicing_gives_the_wanted_data_and_keeps_comments(old, new, flow, indent):
    text = "# top\n" + (yaml.safe_dump(old, default_flow_style=flow, indent=indent) if old else "")
    spliced = splice(text, yamltext.load_mapping(text) | new)
    assert yamltext.load_mapping(spliced) == yamltext.load_mapping(text) | new
    assert spliced.startswith("# top\n")


@pytest.mark.parametrize(
    "text",
    [
        "Redis: only a cache",
        "[WIP] Redis",
        "`redis` first",
        '"Redis" it is',
        "*Redis*:",
        "[Redis]",
        "!Redis no",
        "Redis #42",
        "#1 Redis",
    ],
)
def test_a_title_that_is_no_yaml_is_taken_as_typed(api, text):
    file = api.memories / "typed.md"
    file.write_text(f"---\ntitle: {text} \nwhy: {text}\ntags: [a] # kept\n---\nBody\n")
    (entry,) = api.json("recall", "redis")["results"]
    assert (entry["title"], entry["why"], entry["tags"]) == (text, text, ["a"])

    api.remember("commits it as it is")
    assert_clean(api.brain)
    assert api.json("edit", entry["id"], "--tag", "b")["title"] == text
    assert yaml.safe_load(file.read_text().split("---")[1])["title"] == text
    assert "# kept" in file.read_text()


@pytest.mark.parametrize("line", ["Pool # see #42", "'Pool' #old", '"Po\\\n  ol"', ">-\n  Pool", "!!str Pool"])
def test_a_title_in_real_yaml_is_read_as_that(api, line):
    (api.memories / "a.md").write_text(f"---\ntitle: {line}\n---\n")
    assert api.titles() == ["Pool"]
