"""The one door in. Every change to a brain is made by a transaction, under the brain's lock."""

import marshal
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache, cached_property
from pathlib import Path

from gitbrain.base import durable, locks, resources
from gitbrain.base.errors import BadInput, GitbrainError, Refused, Unreadable, counted
from gitbrain.base.system import name_key
from gitbrain.base.text import shorten
from gitbrain.cache import pool, scan
from gitbrain.git.blobs import blob_id, blob_on_disk, read_content
from gitbrain.git.objects import Git, create
from gitbrain.home.brain import Area, Brain
from gitbrain.home.index import Index
from gitbrain.merge import personal
from gitbrain.records import layout, recordfile, yamltext
from gitbrain.records.kind import Kind
from gitbrain.records.kinds.memory import MEMORY
from gitbrain.records.record import MAX_BYTES, MAX_FILE_BYTES, MAX_VALUES, Record, too_large
from gitbrain.records.redact import ALLOW_MARK
from gitbrain.store import journal, orphans, removals
from gitbrain.store.journal import Change


class Transaction:
    """Collects changes, and writes nothing into the brain until `commit`."""

    def __init__(self, brain: Brain, repository: Git) -> None:
        self.brain = brain
        self.git = repository
        self.head = repository.head
        self.redactor = brain.context.redactor()
        self._changes: dict[str, Change] = {}
        self._hand_edits: dict[str, str | None] = {}
        self.missing: removals.Removed = {}
        """The records that `adopt` found gone, and left in the history because that looks like an accident."""
        self._placer = layout.Placer()
        self._staged = 0
        self._index: Index | None = None
        self._plain_folders: set[str] = set()

    @property
    def hand_edit_count(self) -> int:
        return len(self._hand_edits)

    def redact(self, record: Record) -> Record:
        if len(record.body) + len(record.fields.get("title", "")) > MAX_FILE_BYTES:
            raise too_large("The text")
        return self.redactor.record(record)

    def add(self, area: Area, kind: Kind, record: Record) -> str:
        """Store a new record, and return its path within the area."""
        record = kind.typed(self.redact(record))
        with _valid_text():
            content = recordfile.render(record, kind)
        if len(content) > MAX_BYTES:
            raise too_large("The record")
        folder = self._placer.folder_for(area.file(kind.folder), record.fields["created"][:7])
        path = f"{kind.folder}/{folder}/{layout.file_name(record)}"
        if os.path.lexists(area.file(path)):
            raise Refused("file-exists", f"{area.file(path)} is in the way.", "Run `gitbrain doctor` to see why.")
        # Unknown fields that are not text may read back in another type, so the cache parses those.
        is_exact = all(name in kind.fields or _is_text(value) for name, value in record.fields.items())
        self._put(f"{area.folder}/{path}", content, None, marshal.dumps(record.fields) if is_exact else None)
        return path

    def revise(self, area: Area, path: str, change: Callable[[Record], Record]) -> Record:
        """Change a record as it now is on disk, so that no other writer's change is lost."""
        content = self.read(f"{area.folder}/{path}")
        kind = area.kind_of(path) or MEMORY
        with _readable(area.file(path)):
            if content is None:
                raise Unreadable("it was just removed")
            written = recordfile.parse(content, kind, self.brain.context.redactor())
            seen = scan.describe(path, os.lstat(area.file(path)))._replace(blob=blob_id(content))
            implied = {} if written.record.fields.keys() >= scan.IMPLIED else scan.implied_fields(area, seen)
            before = Record(implied | written.record.fields, written.record.body)
            after = kind.typed(self.redact(change(before)))
            if after != before:
                # Refuse a secret that is not yet committed. If it already is, the change goes ahead and redacts it.
                if written.secrets and blob_id(content) != self.git.blob_at(self.head, f"{area.folder}/{path}"):
                    raise Refused(
                        "holds-secret",
                        f"{area.file(path)} holds what looks like a secret, so it cannot be committed.",
                        f"Remove it. If it is none, write {ALLOW_MARK} at the end of its line.",
                    )
                if "id" not in written.record.fields and "author" not in after.fields:
                    after = after.updated(author=self.brain.home.author)
                with _valid_text():
                    revised = recordfile.revise(content, after, kind)
                is_new_state = kind.status(after) != kind.status(before)
                if not is_new_state and len(revised) > len(content) and recordfile.is_full(revised):
                    raise _full(after.id)
                self.write(f"{area.folder}/{path}", revised, MAX_FILE_BYTES)
        return after

    def write(self, path: str, content: bytes, most_bytes: int = MAX_BYTES) -> None:
        """Set a file's whole content. A hand edit that this replaces is committed first."""
        if len(content) > most_bytes:
            raise too_large("The record")
        if layout.is_record_file(path.rpartition("/")[2]):
            content = recordfile.scrub(content, self.redactor)
        self._put(path, content, self._keep_hand_edit(path))

    def carry(self, path: str, source: str, content: bytes | None = None) -> None:
        """Bring in a file from another folder or brain, with its time: a record may take its date from that."""
        self._put(path, Path(source).read_bytes() if content is None else content, self._keep_hand_edit(path))
        status = os.lstat(source)
        os.utime(str(self._changes[path].staged), ns=(status.st_atime_ns, status.st_mtime_ns))

    def remove(self, path: str) -> None:
        self._changes[path] = Change(self._keep_hand_edit(path), None)

    def drop(self, path: str) -> None:
        """Remove a file whose content is safe elsewhere."""
        self._changes[path] = Change(blob_on_disk(self.brain.file(path)), None)

    def read(self, path: str) -> bytes | None:
        """A file's content, with this transaction's changes."""
        if path in self._changes:
            staged = self._changes[path].staged
            return Path(staged).read_bytes() if staged else None
        with _readable(self.brain.file(path)), suppress(FileNotFoundError, NotADirectoryError):
            return read_content(self.brain.file(path), os.lstat(self.brain.file(path)))
        return None

    def index(self) -> Index:
        """The index, with this transaction's changes."""
        return self._index or self.brain.read_index()

    def write_index(self, index: Index) -> None:
        self._index = index
        content = self.read(layout.INDEX_FILE)
        if content is None:
            self.write(layout.INDEX_FILE, yamltext.dump(index.data).encode())
            return
        with _readable(layout.INDEX_FILE):
            self.write(layout.INDEX_FILE, index.spliced_into(content))

    def commit_index(self, parent: str, index: Index, subject: str) -> str:
        """Build a commit that changes only the index, for `advance`."""
        content = index.spliced_into(self.git.read_blob(str(self.git.blob_at(parent, layout.INDEX_FILE))))
        self.git.add_blob(blob_id(content), content)
        return self.git.commit(parent, {layout.INDEX_FILE: blob_id(content)}, subject + "\n", self.brain.home.author)

    def advance(self, commit: str, *, discarding: bool = False, keeping_personal: bool = False) -> None:
        """Move to a commit that was made elsewhere. Only a purge may discard a file that is not committed."""
        changes = {}
        differences = dict(self.git.differences(self.head and self.git.tree_of(self.head), self.git.tree_of(commit)))
        leaving = {name_key(path) for path, (_, new) in differences.items() if new is None}
        for path, (old, new) in sorted(differences.items(), key=lambda item: item[1][1] is not None):
            # Where case is ignored, the file under a new spelling is the old one, which is removed first.
            on_disk = None if old is None and name_key(path) in leaving else blob_on_disk(self.brain.file(path))
            is_in_the_way = on_disk not in (old, new, None) and not (discarding and new is None)
            if on_disk and (is_in_the_way or keeping_personal) and self._stays_here(path):
                on_disk = None  # Then it counts as edited since, and is left as it is.
            elif is_in_the_way or self._is_behind_link(path):
                raise Refused(
                    "uncommitted",
                    "A file that the remote changed has a hand edit here that is not committed. Nothing was merged.",
                    f'Run `gitbrain doctor` and correct what it names, or see `git -C "{self.brain.path}" status`.',
                )
            changes[path] = Change(on_disk, new)
        journal.apply(self.brain, self.git, self.head, commit, changes, is_merge=True)
        self.head = commit

    def adopt(self, paths: Iterable[str], *, with_missing: bool = False) -> None:
        """Commit these files as they now are, where that is safe."""
        areas = {area.folder + "/": area for area in self.brain.areas()}
        renamed = []
        listed = cache(durable.names_in)
        for path in paths:
            if self._is_respelled(path, listed):
                if self.git.blob_at(self.head, path):
                    self._hand_edits[path] = None
                continue
            prefix = next((prefix for prefix in areas if path.startswith(prefix)), None)
            file = scan.inspect(areas[prefix], path.removeprefix(prefix)) if prefix else None
            if not self.brain.crosses_link(path) and (file is None or file.committable):
                self._keep_hand_edit(path)
                if prefix and file and file.is_renamed and path not in self._changes:
                    renamed.append((areas[prefix], file.path))
        for area, path in renamed:
            self.pin(area, path)
        if self._hand_edits and not with_missing:
            self.missing |= removals.missing_from_disk(self.brain, self.git, self._hand_edits)
            for path in self.missing.keys() - self._changes.keys():
                self._hand_edits.pop(path, None)

    @property
    def has_changes(self) -> bool:
        """Whether anything is staged beside hand edits."""
        return bool(self._changes)

    def pin(self, area: Area, path: str) -> None:
        """Write into a hand-written file the id and date that its path and time imply, so that a rename keeps them."""
        content = self.read(f"{area.folder}/{path}")
        file = scan.inspect(area, path)
        if content and file and file.record and file.committable and not recordfile.written_id(content):
            with suppress(Unreadable):
                pinned = recordfile.revise(content, file.record, area.kind_of(path) or MEMORY)
                self.write(f"{area.folder}/{path}", pinned, MAX_FILE_BYTES)

    def put_back(self, removed: removals.Removed) -> None:
        """Restore files from history. Where another file has taken the path, the restored one gets a conflict name."""
        for path, blob in removed.items():
            if not removals.is_blank(self.read(path) or b"") and blob_on_disk(self.brain.file(path)) != blob:
                path = layout.conflict_path(path, blob)
            if not self._is_behind_link(path):
                self._changes[path] = Change(blob_on_disk(self.brain.file(path)), blob)

    def rewrite(self, area: Area, path: str, content: bytes, record: Record) -> None:
        """Write `record` to a path, keeping the layout and comments of the earlier file `content`."""
        self.write(f"{area.folder}/{path}", recordfile.revise(content, record, area.kind_of(path) or MEMORY))

    def restore_lost_projects(self) -> bool:
        """Put back the entries that index.yaml has lost. Returns whether there were any."""
        present = self.index()
        whole = orphans.with_lost_projects(self.brain, self.git, present)
        if whole != present:
            self.write_index(whole)
            self.commit("recover", "brain", "projects that the index had lost")
        return whole != present

    def adopt_noticed(self, area: Area) -> None:
        noticed = pool.consult([area], lambda caches: caches[0].noticed(), refresh=False)
        edited = {
            path
            for path, blob in noticed.items()
            if blob != self.git.blob_at(self.head, f"{area.folder}/{path}")
            and not (blob and self._stays_here(f"{area.folder}/{path}"))
        }
        self.adopt(f"{area.folder}/{path}" for path in edited)
        if settled := noticed.keys() - edited:
            pool.amend(area, lambda opened: opened.record_write((), (), settled))

    def commit(self, verb: str, label: str, detail: str = "") -> bool:
        """Commit the hand edits, then the changes. Returns whether there were any changes."""
        self._keep_hand_edit(layout.INDEX_FILE)
        home, context = self.brain.home, self.brain.context
        wrote_personal = self._write_personal()
        tip = self.head
        if self._hand_edits:
            subject = f"hand-edit [{label}] {counted(len(self._hand_edits), 'file')}\n"
            tip = self.git.commit(tip, self._hand_edits, subject, home.author)
        blobs = {path: c.committed for path, c in self._changes.items() if c.committed != self.git.blob_at(tip, path)}
        if blobs:
            subject = f"{verb} [{label}] {self.redactor.text(detail)}"
            trailers = "".join(
                f"{key.title()}: {context.redactor().text(v)}\n" for key, v in context.caller.signature.items()
            )
            printable = "".join(filter(str.isprintable, shorten(subject, 100)))
            tip = self.git.commit(tip, blobs, f"{printable}\n\n{trailers}".rstrip() + "\n", home.author)
        changes = {path: Change(blob, blob) for path, blob in self._hand_edits.items()} | self._changes
        had_changes = bool(blobs)
        del blobs
        self._changes, self._hand_edits = {}, {}
        if tip and (tip != self.head or any(change.on_disk != change.committed for change in changes.values())):
            journal.apply(self.brain, self.git, self.head, tip, changes)
        self.head = tip
        return had_changes or wrote_personal

    def _stays_here(self, path: str) -> bool:
        return layout.is_personal(path) and self._is_teams

    @cached_property
    def _is_teams(self) -> bool:
        return self.brain.is_teams

    def _write_personal(self) -> bool:
        """In a team's brain, put the user's own records in place with no commit. Returns whether there were any."""
        kept = {path: change for path, change in self._changes.items() if change.staged and self._stays_here(path)}
        if not kept:
            return False
        # What is committed already stays so when its project is renamed.
        committed = personal.files(self.git, self.head and self.git.tree_of(self.head))
        leaving = {blob for path, blob in committed.items() if path in self._changes and path not in kept}
        kept = {path: change for path, change in kept.items() if change.committed not in leaving}
        journal.write_uncommitted(self.brain, kept)
        for path in kept:
            del self._changes[path]
        return bool(kept)

    def _put(self, path: str, content: bytes, on_disk: str | None, fields: bytes | None = None) -> None:
        if len(content) > MAX_FILE_BYTES and layout.is_record_file(path.rpartition("/")[2]):
            raise too_large("The record")
        if self._is_behind_link(path):
            raise Refused(
                "symlink", f"{self.brain.file(path)} is behind a symbolic link.", "Make its folder a real one."
            )
        self._staged += 1
        staged = os.path.join(self.git.scratch, f"file-{self._staged}")
        durable.write_new(staged, content)
        blob = blob_id(content)
        if not self._stays_here(path):
            self.git.add_blob(blob, staged)
        self._changes[path] = Change(on_disk, blob, staged, fields)

    def _is_respelled(self, path: str, listed: Callable[[str], list[str]]) -> bool:
        """True where a file opens under this name only because the file system ignores case: it has been renamed."""
        steps = [(self.brain.file(path[: found.start()]), found[0]) for found in re.finditer("[^/]+", path)]
        return os.path.lexists(self.brain.file(path)) and any(name not in listed(folder) for folder, name in steps)

    def _is_behind_link(self, path: str) -> bool:
        folder = path.rpartition("/")[0]
        if folder not in self._plain_folders and self.brain.crosses_link(folder):
            return True
        self._plain_folders.add(folder)
        return False

    def _keep_hand_edit(self, path: str) -> str | None:
        """Queue the file's present content for a commit of its own if HEAD lacks it. Returns its blob."""
        if path in self._changes:
            return self._changes[path].on_disk
        content = self.read(path)
        on_disk = None if content is None else blob_id(content)
        committed = self.git.blob_at(self.head, path)
        if on_disk != committed and path not in self._hand_edits and not (on_disk and self._stays_here(path)):
            blob = None
            if content is not None:
                with _readable(self.brain.file(path)):
                    clean = (
                        recordfile.scrub(content, self.brain.context.redactor())
                        if path.lower().endswith(".md")
                        else content
                    )
                blob = blob_id(clean)
                self.git.add_blob(blob, clean)
            if blob != committed:
                self._hand_edits[path] = blob
        return on_disk


@contextmanager
def transaction(brain: Brain) -> Iterator[Transaction]:
    with brain.lock():
        journal.replay(brain)
        locks.outwait_git(os.path.join(brain.git_dir, "index.lock"), brain.path)
        brain.require_idle()
        with Git(brain.git_dir) as repository:
            journal.clear_scratch(repository)
            try:
                yield Transaction(brain, repository)
            finally:
                journal.clear_scratch(repository)


def create_brain(brain: Brain, index: Index, label: str, states: Iterable[Mapping[str, bytes]] = ()) -> None:
    """Make a brain, whole or not at all, with a commit for each state of its records. Hold the names lock."""
    draft = Brain(brain.context, "state/new-brain")
    durable.remove_tree(draft.path)
    os.makedirs(draft.path)
    create(draft.path)
    with transaction(draft) as opened:
        for path, template in layout.SKELETON.items():
            opened.write(path, resources.template(f"brain/{template}"))
        opened.write_index(index)
        opened.commit("init", label, "new brain")
        previous: Mapping[str, bytes] = {}
        for files in states:
            for path in previous.keys() - files.keys():
                opened.drop(path)
            for path, content in files.items() - previous.items():
                opened._put(path, content, blob_on_disk(draft.file(path)))
            opened.commit("follow", label, "records from the shared brain")
            previous = files
    parent = os.path.dirname(brain.path)
    os.makedirs(parent, exist_ok=True)
    with suppress(FileNotFoundError):
        os.rmdir(brain.path)
    durable.rename_folder(draft.path, brain.path)
    durable.sync_folders({parent, brain.home.path})


def _is_text(value: object) -> bool:
    return isinstance(value, str) or (isinstance(value, list) and all(isinstance(item, str) for item in value))


def _full(id: str) -> Refused:
    message = f"That would take {id} past the limit for a record: 1 MB, or {MAX_VALUES:,} values in its header."
    return Refused("too-large", message, f"Start it afresh: `gitbrain remember TEXT --supersedes {id}`.")


@contextmanager
def _readable(path: str) -> Iterator[None]:
    try:
        yield
    except Unreadable as error:
        raise GitbrainError("unreadable", f"{path} cannot be changed: {error}.", "Correct the file first.") from None


@contextmanager
def _valid_text() -> Iterator[None]:
    try:
        yield
    except UnicodeEncodeError:
        raise BadInput("bad-text", "The text is not valid UTF-8.", "Convert it to UTF-8 and try again.") from None
