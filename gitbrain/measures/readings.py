"""Add and withdraw readings, and set limits.

Readings are events, fifty to a record. So two machines' readings merge as sets, adding one rewrites
one small file, and 100,000 of them are few enough files for a read to check.
"""

import re
from functools import partial
from typing import Any

from gitbrain.base import dates, numbers
from gitbrain.base.errors import BadInput, GitbrainError, Unreadable
from gitbrain.cache.filters import Filter, Order
from gitbrain.cache.rows import Stored
from gitbrain.measures import series
from gitbrain.memory.drafts import checked_fields, relative_ref
from gitbrain.projects.view import View
from gitbrain.projects.writer import Writer, write
from gitbrain.records.kinds.limit import LIMIT
from gitbrain.records.kinds.measure import MEASURE
from gitbrain.records.record import Record, check_reason, check_text, derived_id, new_record
from gitbrain.records.results import Written

READINGS_PER_FILE = 50
_MOST_CHARACTERS = 2000


def add(view: View, name: str, value: str, *, unit: str | None, date: str | None, **given: str | None) -> Written:
    name = _checked_name(view, name)
    details = {key: text.strip() for key, text in given.items() if text}
    check_text("text", [value, unit or "", *details.values()])
    if any(len(text) > _MOST_CHARACTERS for text in [unit or "", *details.values()]):
        raise BadInput("too-long", f"A reading's texts have at most {_MOST_CHARACTERS} characters each.", "Shorten it.")
    number, unit = _value_and_unit(value, (unit or "").strip())
    details |= checked_fields(view, {key: details.get(key) for key in ("confidence", "scope")}, in_global=False)
    details |= {"ref": relative_ref(view, details["ref"])} if "ref" in details else {}
    when = _when(view, date)
    with write(view) as writer:
        files = _files(writer, name)
        present = files[0].record.fields.get("unit", "") if files else unit
        if unit and unit != present and writer.ask(lambda cache: cache.has_readings(name)):
            message = f"{name} is measured {f'in {present}' if present else 'with no unit'}, not in {unit}."
            raise BadInput("other-unit", message, "Convert the value, or use another name.")
        # Readings of one date keep the order in which they were taken.
        last = writer.ask(lambda cache: cache.last_turn(name, when))
        event = writer.event("reading", value=str(numbers.plain(number)), date=when, turn=last + 1, **details)
        if files and unit in ("", present) and len(files[0].record.fields.get("events", ())) < READINGS_PER_FILE:
            record = writer.revise(files[0], lambda record: record.with_event(event))
        else:
            part = files[0].record.fields.get("step", 0) + 1 if files else 1
            fields = {"title": name, "measure": name, "unit": unit or present, "step": part, "events": [event]}
            writer.add(MEASURE, record := writer.signed(new_record(fields, "")))
        done = writer.finish("measure", record)
        (stored,) = writer.with_id(record.id)[:1]
    return Written(series.in_file(view, stored)[event["id"]], "measure", done.redacted)


def withdraw(view: View, id: str, why: str) -> Written:
    why = check_reason(why, "Say with --why what was wrong with it.")
    view.require_member()
    prefix = id.strip().lower().encode(errors="replace").decode()
    found = view.gather(lambda cache: cache.readings_with_id_prefix(prefix), view.own)
    if len(found) != 1 or not prefix:
        raise GitbrainError("not-found", "No one reading has that id.", "See `gitbrain measure series NAME`.")
    ((stored, id),) = found
    with write(view) as writer:
        event = writer.event("withdrawn", undoes=id, why=why)
        done = writer.finish("withdraw", writer.revise(stored, lambda record: record.with_event(event)))
    reading = series.in_file(view, stored)[id]
    reading.status = "withdrawn"
    return Written(reading, "withdraw", done.redacted)


def set_limit(view: View, name: str, *, clear: bool, high: str | None, low: str | None, **given: str | None) -> Written:
    name = _checked_name(view, name)
    changes: dict[str, Any] = {key: text for key, text in given.items() if text is not None}
    check_text("reason", list(changes.values()))
    for key, text in (("high", high), ("low", low)):
        if text is not None:
            changes[key] = None if text.strip().lower() in ("", "none") else numbers.plain(_in_unit(view, name, text))
    if clear == bool(changes):
        raise BadInput(
            "usage", "Give --high, --low or --better, or else --clear.", "See `gitbrain measure limit --help`."
        )
    with write(view) as writer:
        present = writer.find(Filter(LIMIT, live_only=False, parent=name), refresh=True)
        if clear and not present:
            raise GitbrainError("not-found", f"{name} has no limit.", "See `gitbrain measure list`.")
        if not present:
            # Two machines that set one measure's limit make one record.
            fields = {"id": derived_id(writer.area.key, "limit", name), "title": f"Limit of {name}", "measure": name}
            return writer.store(LIMIT, _in_order(new_record(fields | changes, "")))
        change = partial(writer.retracted, why="cleared") if clear else partial(_renewed, writer, changes)
        return writer.finish_all("clear" if clear else "edit", [writer.revise(stored, change) for stored in present])[0]


def _files(writer: Writer, name: str) -> list[Stored]:
    """The measure's newest file, if it has any."""
    wanted = Filter(MEASURE, live_only=False, parent=name)

    def newest(refresh: bool) -> list[Stored]:
        return writer.ask(lambda cache: list(cache.find(wanted, Order.LAST_STEP, 1)), refresh=refresh)

    found = newest(refresh=False)
    return found if found and found[0].is_current() else newest(refresh=True)


def _renewed(writer: Writer, changes: dict[str, Any], record: Record) -> Record:
    if record.retracted:
        record = writer.restored(record.updated(high=None, low=None, better=None, why=None))
    return _in_order(record.updated(**changes))


def _in_order(limit: Record) -> Record:
    if limit.fields.get("low", float("-inf")) > limit.fields.get("high", float("inf")):
        raise BadInput("bad-value", "The low limit is above the high one.", "Give both, the right way round.")
    return limit


def _when(view: View, text: str | None) -> str:
    """The reading's date. A future one is refused: it would stay the latest, and hide every breach until then."""
    bound = view.clock.read_bound(text or "now")
    if bound.moment > dates.now():
        raise BadInput("bad-date", "A reading cannot be from the future.", "Check --date, or leave it out for now.")
    return dates.now() if bound.day == view.clock.today().isoformat() else bound.day or bound.moment


def _checked_name(view: View, name: str) -> str:
    name = series.clean_name(view.context.redactor().text(name[:200]))
    if not name or len(name) > 100 or not name.isprintable():
        raise BadInput("bad-value", "A measure's name has 1 to 100 characters.", "Try build-time.")
    return name


def _in_unit(view: View, name: str, text: str) -> float:
    number, unit = _value_and_unit(text, "")
    if unit and unit not in (entry.unit for entry in series.overview(view) if entry.measure == name):
        raise BadInput(
            "other-unit", f"{name} is not measured in {unit}.", "Give the number alone, in the series' unit."
        )
    return number


def _value_and_unit(value: str, unit: str) -> tuple[float, str]:
    """A unit may follow the number, as in 120ms."""
    match = re.fullmatch(r"(.*\d) ?([^\W\d_]+(?:/[^\W\d_]+)?|%)", value.strip())
    if match and unit not in ("", match[2]):
        raise BadInput("other-unit", "The value has one unit, and --unit another.", "Give just one.")
    if match and match[2] in ("k", "K", "M", "e", "E") and not unit:
        raise BadInput(
            "bad-number", f"The {match[2]} could be a unit or a multiple.", "Write the number out, or use --unit."
        )
    return (_number(match[1]), match[2]) if match else (_number(value), unit)


def _number(text: str) -> float:
    try:
        return numbers.read_number(text[:100])
    except Unreadable as error:
        raise BadInput("bad-number", f"{error}.", "Write it as 1234.5 or -3, and give a unit with --unit.") from None
