"""Tie a memory to the code as it now is: its files' contents, and the branch."""

from gitbrain.projects.drift.files import of_refs
from gitbrain.projects.view import View
from gitbrain.records.fields import split_ref
from gitbrain.records.record import Record


def grounded(view: View, record: Record, before: Record | None = None) -> Record:
    """Anchor each ref that is new since `before`, and drop the anchors of removed refs.

    New wording may speak of other parts, so it is anchored afresh, unless that would hide a drift.
    """
    refs, anchors = record.fields.get("refs", ()), record.fields.get("anchors", [])
    settled = before.fields.get("refs", ()) if before else ()
    if not view.has_files:
        return record.updated(anchors=of_refs(anchors, refs))
    if before and _wording(before) != _wording(record):
        settled = [ref for ref in settled if not of_refs(anchors, [ref]) or view.files.drift([ref], anchors)]
    kept = of_refs(anchors, [ref for ref in refs if ref in settled])
    if not (new := [ref for ref in refs if ref not in settled]):
        return record.updated(anchors=kept)
    redactor = view.context.redactor()
    title, rest = map(redactor.text, _wording(record))
    # Lines that have moved keep the anchor that they have.
    kept += of_refs(anchors, ranges := [ref for ref in new if split_ref(ref)[1] and of_refs(anchors, [ref])])
    made = (
        view.files.anchors(ref, title, rest, lambda text: redactor.text(text) != text)
        for ref in new
        if ref not in ranges
    )
    return record.updated(anchors=[*kept, *(anchor for some in made for anchor in some)])


def _wording(record: Record) -> tuple[str, str]:
    return record.title, f"{record.body}\n{record.fields.get('why', '')}"


def anchored_again(view: View, record: Record) -> Record:
    return grounded(view, seen_on_this_branch(view, record).updated(refs=present_refs(view, record), anchors=None))


def present_refs(view: View, record: Record) -> list[str]:
    """Its refs, with names and line numbers updated where they have moved, and without those whose files are gone."""
    if not view.has_files:
        return list(record.fields.get("refs", ()))
    anchors = record.fields.get("anchors", ())
    refs = (ref for ref in record.fields.get("refs", ()) if not of_refs(anchors, [ref]) or view.files.has(ref))
    return [view.files.relocated(ref, anchors) for ref in refs]


def seen_on_this_branch(view: View, record: Record) -> Record:
    """Clear the memory's side branch if it is now being repeated or confirmed on the main branch."""
    return record.updated(branch=None, branch_tip=None) if "branch" in record.fields and view.branch.is_main else record
