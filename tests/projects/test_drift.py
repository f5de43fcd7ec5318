"""A memory drifts when the part of the file that it speaks of changes, and only then."""

import pytest
from support.hooks import edit, read
from support.repositories import all_bytes, commit_file, git

PYTHON = """import decimal

MAX_TRIES = 3

@logged
def settle(amount,
           currency):
    query = \"\"\"
select 1
\"\"\"
    return round(amount, 2)

class Refund:
    window = 14

    def total(self):
        return 10

class Order:
    def total(self):
        return 20

def report():
    engine = connect(url, pool_size=25)
    return settle(1, "EUR")
"""
GO = """package pay

type Cart struct {
\tItems int
}

func (c *Cart) Total() int {
\treturn 10
}

func (o *Order) Total() int {
\treturn 20
}
"""
TYPESCRIPT = """export const settle = async (amount: number) => {
  return round(amount, 2)
}
class Cart {
  private async total(
    tax: number
  ): Promise<number> {
    return 10
  }
  other() {
    return 20
  }
}
"""
JAVA = """class Pay {
    public static List<Long> settle(long amount) throws IOException
    {
        return of(10);
    }
    void other() {
        settle(20);
    }
}
"""
RUST = """impl<T> Flag for Cart<T> {
    pub(crate) fn total(&self) -> &str {
        r"
ten
"
    }
    fn other() { 20 }
}
"""
RUBY = "class Cart\n  def empty?\n    count == 10\n  end\n\n  def other\n    20\n  end\nend\n"
YAML = "database:\n  timeout: 5\n  pool_size: 20\ncache:\n  timeout: 5 # same\n  hosts:\n  - a1\n  - b2\nlast: 1\n"
TOML = "[server]\nport = 8080\nworkers = 4\n\n[admin]\nport = 9090\n"
DOCKER = "FROM python:3.11\nRUN make\nEXPOSE 8080\nUSER appuser\n"
SQL = "CREATE TABLE orders (\n  total integer\n);\nCREATE TABLE users (\n  name text\n);\n"

# The file, what the memory says, a change of its subject, and a change of something else.
CASES = [
    ("a.py", PYTHON, "`settle` rounds half to even", ("amount, 2", "amount, 3"), ("return 10", "return 11")),
    ("a.py", PYTHON, "settle rounds half to even", ("@logged", "@cached"), ("settle(1,", "settle(2,")),
    ("a.py", PYTHON, "`settle` passes `query` on", ("amount, 2", "amount, 3"), ("import decimal", "import math")),
    ("a.py", PYTHON, "Refund.total leaves out tax", ("return 10", "return 11"), ("return 20", "return 21")),
    ("a.py", PYTHON, "The `Refund.window` is short", ("window = 14", "window = 30"), ("return 10", "return 11")),
    ("a.py", PYTHON, "We give up after 3 tries", ("TRIES = 3", "TRIES = 5"), ("amount, 2", "amount, 3")),
    ("a.py", PYTHON, "The pool holds 25", ("size=25", "size=50"), ("settle(1,", "settle(2,")),
    ("a.go", GO, "Cart.Total has no tax", ("return 10", "return 11"), ("Items int", "Items uint")),
    ("a.ts", TYPESCRIPT, "`settle` is async", ("amount, 2", "amount, 3"), ("return 10", "return 11")),
    ("a.ts", TYPESCRIPT, "total() has no tax", ("return 10", "return 11"), ("return 20", "return 21")),
    ("A.java", JAVA, "`settle` may throw", ("of(10)", "of(11)"), ("settle(20)", "settle(21)")),
    ("a.rs", RUST, "`Cart::total` is text", ("ten", "eleven"), ("20", "21")),
    ("a.rb", RUBY, "Mind empty?() in Cart", ("== 10", "== 0"), ("20", "21")),
    ("a.yml", YAML, "The database timeout is 5", ("timeout: 5\n", "timeout: 9\n"), ("5 # same", "7")),
    ("a.yml", YAML, "The pool size is 20", ("size: 20", "size: 50"), ("timeout: 5\n", "timeout: 9\n")),
    ("a.yml", YAML, "`cache.hosts` must be paired", ("b2", "c3"), ("last: 1", "last: 2")),
    ("a.toml", TOML, "The admin port is firewalled", ("9090", "9091"), ("8080", "8081")),
    ("a.json", '{\n  "node": "20"\n}\n', "We pin `node`", ('"20"', '"22"'), ('"20"', '"20",\n  "npm": "11"')),
    ("Dockerfile", DOCKER, "The container listens on port 8080", ("8080", "9000"), ("make", "make all")),
    ("Dockerfile", DOCKER, "We run as appuser", ("appuser", "root"), ("make", "make all")),
    ("a.conf", "gzip on;\nproxy_read_timeout 60s;\n", "Requests end after 60s", ("60", "5"), ("on;", "off;")),
    ("a.yml", 'web:\n  ports:\n    - "8080:80"\n  cpus: 2\n', "The site is on 8080", ("8080", "9000"), ("2", "4")),
    ("a.json", '{\n "test": "vitest run",\n "a": 1\n}', "Tests use vitest", ("vitest run", "jest"), ("1", "2")),
    ("a.sql", SQL, "In `orders` money is in cents", ("integer", "bigint"), ("name text", "name varchar")),
    ("a.md", "# A\n## Deploys\nOn Fridays.\n## Tests\nAll.\n", "Deploys are weekly", ("Fri", "Mon"), ("All", "Few")),
]


def drift(user, id):
    return user.json("show", id)["drift"]


@pytest.mark.parametrize(("name", "text", "said", "of_it", "of_another"), CASES, ids=[case[2] for case in CASES])
def test_only_a_change_of_its_subject_is_a_drift(api, name, text, said, of_it, of_another):
    file = api.directory / name
    file.write_text(text)
    id = api.remember(said, "--ref", name)
    for old, new in (of_another, ("\n", "\r\n\r\n")):
        assert old in text
        file.write_text(text.replace(old, new))
        assert drift(api, id) == []
    file.write_text(text.replace(*of_it))
    assert [change["state"] for change in drift(api, id)] == ["changed"]


def test_one_that_names_nothing_drifts_only_when_most_is_rewritten(api):
    file = api.directory / "a.py"
    lines = [f"value_{number} = compute({number})\n" for number in range(200)]
    file.write_text("".join(lines))
    id = api.remember("Ask the payments team before touching this", "--ref", "a.py")
    file.write_text("".join(lines[30:] + ["more = 1\n"] * 300))
    assert drift(api, id) == []
    file.write_text("".join(lines[:10]) + PYTHON)
    assert "a.py has changed, in most of its lines" in api.text("show", id)


def test_the_mark_names_the_part_and_show_gives_its_commits_across_a_rename(api):
    commit_file(api.directory, "pay.py", PYTHON)
    id = api.remember("`settle` rounds half to even", "--ref", "pay.py")
    api.at("billing")
    git(api.directory, "mv", "pay.py", "billing/money.py")
    assert drift(api, id) == []
    git(api.directory, "commit", "-qm", "Move it")
    assert drift(api, id) == []
    assert id in read(api, "billing/money.py")
    assert [one["id"] for one in api.json("recall", "--for", "billing/money.py")["results"]] == [id]

    text = PYTHON
    for old, new, subject in (("amount, 2", "amount, 3", "Keep three places"), ("settle(1,", "settle(2,", "Other")):
        (api.directory / "billing/money.py").write_text(text := text.replace(old, new))
        git(api.directory, "commit", "-qam", subject)
    assert "pay.py: `settle` has changed" in api.text("recall", "rounds")
    assert [commit["subject"] for commit in drift(api, id)[0]["commits"]] == ["Keep three places"]
    assert "pay.py is now billing/money.py" in api.text("show", id)
    assert api.titles("list", "--drifted") == ["`settle` rounds half to even"]

    assert api.json("confirm", id, "--evidence", "read it")["refs"] == ["billing/money.py"]
    assert api.titles("list", "--drifted") == []
    (api.directory / "billing/money.py").write_text("nothing = 1\n")
    assert "`settle` is gone" in api.text("show", id)


def test_no_line_of_source_is_stored_and_no_hash_of_a_secret(api):
    (api.directory / "secrets.py").write_text('DB_PASSWORD = "hunter2!x9"\ndef token():\n    return "sourcecanary"\n')
    secret = api.json("remember", "DB_PASSWORD is rotated monthly", "--ref", "secrets.py")
    assert not any("DB_PASSWORD" in anchor for anchor in secret["anchors"])
    token = api.json("remember", "`token` is constant", "--ref", "secrets.py")
    assert (token["redacted"], token["drift"], secret["redacted"], secret["drift"]) == ([], [], [], [])
    assert b"sourcecanary" not in all_bytes(api.home)


def test_an_anchor_of_a_whole_file_goes_on_working(api):
    (api.directory / "a.py").write_text("first\nsecond\n")
    (api.memories / "old.md").write_text("---\nid: old\nrefs: [a.py]\nanchors: [a.py 27067d]\n---\nIt is short")
    assert drift(api, "old") == []
    (api.directory / "a.py").write_text("first\nsecond\nthird\n")
    assert drift(api, "old") == [{"ref": "a.py", "state": "changed", "commits": []}]


def test_new_wording_is_tied_afresh_but_hides_no_drift(api):
    file = api.directory / "a.py"
    file.write_text(PYTHON)
    id = api.remember("`settle` is slow", "--ref", "a.py")
    api.text("edit", id, "--title", "`report` is slow")
    file.write_text(PYTHON.replace("size=25", "size=5"))
    assert api.json("edit", id, "--title", "`report` is very slow")["drift"][0]["changed"] == ["report"]


def test_an_agent_that_edits_the_very_block_is_told_once(api):
    commit_file(api.directory, "a.py", PYTHON)
    file = api.directory / "a.py"
    id = api.remember("`settle` rounds half to even", "--ref", "a.py")
    assert id in read(api, "a.py")
    file.write_text(PYTHON.replace("return 10", "return 11"))
    assert edit(api, file) == ""
    file.write_text(PYTHON.replace("amount, 2", "amount, 3"))
    assert f"`settle` has changed. Confirm or supersede: [api] {id}" in edit(api, file)
    assert edit(api, file) == ""
    git(api.directory, "commit", "-qam", "Three places")
    assert "Confirm or supersede" not in edit(api, file, session="later")


def test_a_dismissed_drift_comes_back_when_that_code_changes_again(api):
    file = api.directory / "a.py"
    file.write_text(PYTHON)
    api.remember("`settle` rounds half to even", "--ref", "a.py")
    file.write_text(text := PYTHON.replace("amount, 2", "amount, 3"))
    api.text("review", "--dismiss", api.json("review")["results"][0]["id"])
    file.write_text(text.replace("return 10", "return 11"))
    assert api.json("review")["totals"] == {}
    file.write_text(PYTHON.replace("amount, 2", "amount, 4"))
    assert api.json("review")["totals"] == {"drifted": 1}
