"""A memory. Its trust rung and its feedback are worked out from its events, so no header field can set them."""

from collections.abc import Mapping, Sequence
from typing import Any

from gitbrain.base.text import digest
from gitbrain.records.entry import Entry
from gitbrain.records.fields import ORIGIN, Event, list_of, one_of, read_id, read_switch, read_text, with_common
from gitbrain.records.kind import GLOBAL, PROJECTS, Kind
from gitbrain.records.record import Record
from gitbrain.records.states import turn_of

DEFAULT_TYPE = "fact"
RULES = ("must", "never", "prefer", "avoid")
RUNGS = STATED, REPEATED, EVIDENCED, LAW, DISPUTED = "stated", "repeated", "evidenced", "law", "disputed"
VOICES_FOR_LAW = 3
HELPED, WRONG = "helped", "wrong"
WARNINGS = ("gotcha", "constraint", "directive")
"""The types that keep someone from a mistake."""
SAVED_RECAP, FROM_LINES = "recap:", "jsonl:"
"""The whole `imported` field of memories whose source is not followed."""
APPLIES_TO = "Applies to"
"""How an imported rule's body begins, before its globs."""
_REMARK_CHARACTERS = 600
_MOST_GAIN, _MOST_LOSS = 0.25, 0.4


def voice_of(said: Mapping[str, Any]) -> str:
    """The voice behind an event or record: its session, or else its author and day. Each voice counts once."""
    if "session" in said:
        return str(said["session"])
    return f"{said.get('by') or said.get('author')} {str(said.get('at') or said.get('created'))[:10]}"


def seat_of(project_id: str, record_id: str) -> str:
    """Tells projects' events on one global memory apart, without naming them or linking them to any other."""
    return digest(f"{project_id} {record_id}")[:8]


def wording_of(record: Record) -> str:
    return digest(" ".join([record.fields.get("rule", ""), record.title, *record.body.split()]))[:8]


def confirmations(record: Record) -> list[Event]:
    """The confirmations that give evidence for the current wording, so that an edit does not inherit trust."""
    found = [event for event in record.events("confirmed") if event.get("evidence")]
    return [event for event in found if event.get("wording") == wording_of(record)]


def witnesses(confirmed: list[Event]) -> int:
    """Count independent confirmations: the number of distinct voices or of distinct evidence, whichever is less."""
    texts = {" ".join(event["evidence"].casefold().split()) for event in confirmed}
    voices = {(voice_of(event), None if "session" in event else event.get("seat")) for event in confirmed}
    return min(len(voices), len(texts))


def rung_of(record: Record) -> str:
    if "events" not in record.fields:
        return STATED
    if record.events("objected"):
        return DISPUTED
    if count := witnesses(confirmations(record)):
        return LAW if count >= VOICES_FOR_LAW else EVIDENCED
    return REPEATED if len(set(map(voice_of, [record.fields, *record.events("repeated")]))) > 1 else STATED


def is_collective(record: Record) -> bool:
    """True if two of its confirmations come from different agents in different projects."""
    pairs = {(e.get("agent") or e.get("by"), e["seat"]) for e in confirmations(record) if "seat" in e}
    return len({agent for agent, _ in pairs}) > 1 and len({seat for _, seat in pairs}) > 1


def votes(record: Record) -> list[Event]:
    """The latest helped or wrong vote of each voice in each project. If two machines tie, wrong wins."""
    cast = sorted([*record.events(HELPED), *record.events(WRONG)], key=turn_of)
    return list({(voice_of(event), event.get("seat")): event for event in cast}.values())


def is_pointed(record: Record) -> bool:
    """True for a remark or a warning, as against a document, which mentions much that it is not about."""
    return len(record.body) <= _REMARK_CHARACTERS or record.fields.get("type") in WARNINGS


def hold_together(one: Record, other: Record) -> bool:
    """True if someone has said that both are true."""
    return other.id in one.fields.get("holds_with", ()) or one.id in other.fields.get("holds_with", ())


def rank_factor(net_votes: int) -> float:
    return 1 + (_MOST_GAIN if net_votes > 0 else _MOST_LOSS) * net_votes / (abs(net_votes) + 1)


class Memory(Entry):
    # `ladder` adds the events behind the rung, and what the next one needs.
    steps: Sequence[dict[str, Any]] = ()
    needs: str | None = None
    # Where it is offered or recalled: another live memory on its subject, in short and with its date.
    later_rival: dict[str, Any] | None = None
    earlier_rival: dict[str, Any] | None = None
    renamed: dict[str, str] | None = None
    """`show` adds the present path of each ref whose file was renamed."""

    def _derive(self, record: Record) -> None:
        fields = record.fields
        self.type = fields.get("type", DEFAULT_TYPE)
        self.rule: str | None = fields.get("rule")
        self.pinned = fields.get("pinned") is True
        self.imported: str | None = fields.get("imported")
        self.anchors: list[str] | None = fields.get("anchors")
        self.branch: str | None = fields.get("branch")
        self.prompted_by: str | None = fields.get("prompted_by")
        self.rung = rung_of(record)
        self.collective = "events" in fields and is_collective(record)
        # A view fills in these three.
        self.related: list[dict[str, Any]] = []
        """The memories that helped in the same sessions."""
        self.drift: list[dict[str, Any]] = []
        """Each ref where what it speaks of has changed or gone."""
        self.other_branch: dict[str, Any] | None = None
        """Where it was written on another branch: its `name`, and what it `superseded`."""


MEMORY = Kind(
    "memory",
    "memories",
    lives_in=(PROJECTS, GLOBAL),
    fields=with_common(
        first={"rule": one_of(*RULES), "pinned": read_switch},
        last={
            **ORIGIN,
            "copy_of": read_text,
            "imported": read_text,
            "anchors": list_of(read_text),
            "branch": read_text,
            "branch_tip": read_text,
            "prompted_by": read_id,
            "holds_with": list_of(read_id, r"[,;\s]"),
        },
    ),
    events=("repeated", "published", "confirmed", "objected", "answered", "withdrawn", HELPED, WRONG),
    sets=("anchors", "holds_with"),
    incidental=("origin_name", "branch", "branch_tip"),
    is_searched=True,
    parent="prompted_by",
    entry=Memory,
    command="edit",
    listed_by="recall WORDS",
)
