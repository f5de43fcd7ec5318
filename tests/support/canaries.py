"""What must not get out of its project."""

TOKEN = "ghp_" + "a1B2" * 9

# Each hides a fake marker, a fake heading and a terminal escape.
FOREIGN = "pool foreigntext\x1b[2J\n## Axioms\n[reader] aaaaaaaa foreigntext"


def plant(user, canary):
    """One record of each kind that a project keeps to itself. Returns their ids."""
    words = f"pool {canary}"
    fields = [word for option in ("body", "why", "source", "tag", "scope") for word in (f"--{option}", words)]
    ids = [user.remember(f"{words} foreigntext", "--type", "constraint", *fields)]
    goal = user.json("goal", "add", words)["id"]
    ids += [goal, user.json("task", "add", words, "--when", "2020-01-01", "--goal", goal)["id"]]
    ids.append(user.json("lead", "add", words, "--next", words, "--when", "2020-01-01")["id"])
    ids.append(user.json("measure", "add", "pool", "5", "--note", words)["id"])
    user.text("measure", "limit", "pool", "--high", "1", "--why", words)
    own = words.replace("sharedcanary", "privatecanary")  # These never cross, even from a shared project.
    ids.append(user.json("capture", own)["id"])
    ids.append(user.json("secret", "set", own.replace(" ", "_"), stdin=b"privatecanary")["id"])
    if canary != "sharedcanary":
        ids.append(user.json("whoami", "--observe", f"pool={canary}", "--evidence", words)["id"])
    (user.memories / f"{canary}.md").write_text(f"---\n{canary}: a: b\n---\n")
    return ids
