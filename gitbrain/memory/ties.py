"""Tie a memory to the code as it now is: its files' contents, and the branch."""

from gitbrain.projects.anchors import of_refs
from gitbrain.projects.view import View
from gitbrain.records.record import Record


def grounded(view: View, record: Record, before: Record | None = None) -> Record:
    """Add an anchor (a hash of the file now) for each ref new since `before`, and drop those of removed refs."""
    refs, known = record.fields.get("refs", ()), before.fields.get("refs", ()) if before else ()
    kept = of_refs(record.fields.get("anchors", ()), refs)
    return record.updated(anchors=[*kept, *filter(None, (view.files.anchor(ref) for ref in refs if ref not in known))])


def anchored_again(view: View, record: Record) -> Record:
    return grounded(view, seen_on_this_branch(view, record).updated(refs=present_refs(view, record), anchors=None))


def present_refs(view: View, record: Record) -> list[str]:
    """Its refs, with line numbers updated where the lines have moved, and without those whose files are gone."""
    anchors = record.fields.get("anchors", ())
    refs = (ref for ref in record.fields.get("refs", ()) if not of_refs(anchors, [ref]) or view.files.has(ref))
    return [view.files.relocated(ref, anchors) for ref in refs]


def seen_on_this_branch(view: View, record: Record) -> Record:
    """Clear the memory's side branch if it is now being repeated or confirmed on the main branch."""
    return record.updated(branch=None, branch_tip=None) if "branch" in record.fields and view.branch.is_main else record
