"""Tell what a path holds, and read it."""

import glob
import io
import os
import re
import stat
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any, BinaryIO

from gitbrain.base.errors import BadInput, GitbrainError, Refused, Unreadable
from gitbrain.base.system import ancestors, real_path
from gitbrain.importers import beads, bundle, decisions, headers, jsonl, known, markdown, stores, succession, tagged
from gitbrain.importers.admission import Batch, import_memories
from gitbrain.importers.jsonl import Incoming
from gitbrain.importers.source import Source
from gitbrain.memory.provenance import CLAUDE_MEMORY, CURSOR, INSTRUCTIONS, READERS
from gitbrain.projects import paths
from gitbrain.projects.places.site import IGNORED, is_ignored
from gitbrain.projects.view import BUNDLE, View
from gitbrain.records import globs
from gitbrain.records.record import Record

JSONL = "jsonl"
MAX_FILE_BYTES = 100_000_000
MAX_TEXT_BYTES, MAX_LINES = 5_000_000, 50_000
_PROSE: dict[str, Callable[[Source, Callable[[str], None]], list[Incoming]]] = {
    markdown.MARKDOWN: markdown.note,
    INSTRUCTIONS: markdown.instructions,
    CURSOR: markdown.cursor_rule,
    CLAUDE_MEMORY: markdown.claude_memory,
    tagged.TAGGED: tagged.entries,
}
_DATA = {stores.SERVER_MEMORY: stores.server_memory, stores.MEM0: stores.mem0, BUNDLE: bundle.read}
_SUFFIXES = (".md", ".markdown", ".mdc", ".mdx")
_OF_A_GRAPH = r'"\s*type\s*"\s*:\s*"\s*(entity|relation)\s*"|"(entitytype|relationtype|observations)"\s*:'
_OF_BEADS = r'(?<!\\)"(issue_type"\s*:|depends_on_id"\s*:|_type"\s*:\s*"(issue|memory)"|_schema"\s*:\s*"beads)'
_OF_AN_ISSUE = (r'"id"\s*:\s*"\w+-', r'"priority"\s*:\s*[0-4]\b', r'"status"\s*:\s*"(open|closed|in_progress|blocked)"')
_NOT_ITS_OWN = ("node_modules", "site-packages", "__pycache__", "vendor")


class Reader:
    """Gathers the files of one import."""

    def __init__(self, view: View, format: str | None, *, to_global: bool) -> None:
        self.report: dict[str, Any] = {"formats": [], "unreadable": [], "untagged": [], "tagged_files": []}
        self.report |= {"meta": 0, "other_projects": 0}
        self._view, self._format, self._to_global = view, format, to_global
        # Two projects' CLAUDE.md must not pass for one source among the global memories.
        self._root = view.home.path if to_global else view.resolution.place.directory
        self.batch = Batch([], set(), set(), self._root, {})
        self.issues: list[beads.Issue] = []
        self._decisions: dict[str, decisions.Decision] = {}
        self._users_home = real_path(os.path.expanduser("~"))
        self._paths_read: set[str] = set()
        project = view.member.project if view.member else None
        self._names = {project.name, *project.former} if project else {view.resolution.site.default_name}
        self._wanted = {tagged.META} if to_global else self._names

    def store(self, *, dry_run: bool) -> dict[str, Any]:
        """Import all that was read, and report on it."""
        if self.issues and self._to_global:
            raise BadInput("usage", "Issues become tasks, which belong to one project.", "Leave out --global.")
        tasks = beads.import_tasks(self._view, self.issues, dry_run=dry_run) if self.issues else {}
        report = import_memories(self._view, self.batch, to_global=self._to_global, dry_run=dry_run) | self.report
        summed = {key: report[key] + value for key, value in tasks.items() if key != "project"}
        return report | tasks | summed | {"tasks": tasks.get("imported", 0)}

    def read_path(self, given: str) -> None:
        path = real_path(given)
        if self._view.home.path in ancestors(path):
            raise Refused(
                "inside-home", "That is inside gitbrain's own home.", "To take in a project, use `gitbrain absorb`."
            )
        if is_ignored(self._view.home, path):
            raise Refused(IGNORED, "That is in an ignored directory.", "Run `gitbrain ignore --off` there first.")
        if os.path.basename(path) == ".beads" and os.path.isdir(path):
            given = path = os.path.join(path, "issues.jsonl")
        if path in self._paths_read:
            return
        if not os.path.isdir(path):
            self._paths_read.add(path)
            with open(given, "rb") as stream:
                self.read_stream(stream, path)
            self._link_decisions({path})
            return
        is_repository = not self._format and os.path.lexists(os.path.join(path, ".git"))
        files = self.knowledge_in(path) if is_repository else list(self._files_in(path))
        if not files and is_repository:
            hint = "Name a folder or a file in it, or take all its Markdown with --format markdown."
            raise GitbrainError("bad-import", "That repository has no instruction file, rule or decision record.", hint)
        if not files:
            hint = "To import another format, name the file."
            raise GitbrainError("bad-import", "That folder holds no Markdown file.", hint)
        self.read_folder(path, files)

    def knowledge_in(self, root: str) -> list[str]:
        """A repository's instruction files, rules and decision records. Its other pages are for its users."""

        def is_knowledge(path: str) -> bool:
            if _by_name(path) in (INSTRUCTIONS, CURSOR):
                return True
            with suppress(Unreadable, OSError), open(path, "rb") as stream:
                source = self._source(stream, path, MAX_TEXT_BYTES)
                return decisions.read(source, headers.split(source.text)) is not None
            return False

        return list(filter(is_knowledge, self._files_in(root, known.HOSTS_FOLDERS)))

    def read_folder(self, path: str, files: list[str]) -> None:
        files = [file for file in files if file not in self._paths_read]
        self._paths_read.update(files)
        for file in self._view.context.track(files, len(files), "Reading"):
            try:
                with open(file, "rb") as stream:
                    self._read(stream, file, self._format or _by_name(file) or markdown.MARKDOWN)
            except (Unreadable, PermissionError) as error:
                cause = error.strerror if isinstance(error, OSError) else error
                self.report["unreadable"].append(self._view.context.redactor().text(f"{self._name(file)}: {cause}"))
        self._link_decisions(set(files))
        # What came from a file that has since been deleted goes too.
        self.batch.folders.add("" if path == self._root else self._name(path) + "/")

    def read_stream(self, stream: BinaryIO, path: str | None) -> None:
        format = self._format or _by_name(path or "")
        try:
            with io.BufferedReader(stream, 65536) as buffered:  # type: ignore[type-var]
                format = format or _by_content(buffered.peek(65536))
                if format == JSONL:
                    self._take(jsonl.read(buffered), JSONL)
                else:
                    self._read(buffered, path, format)
        except Unreadable as error:
            message = self._view.context.redactor().text(f"Nothing was imported: read as {format}, {error}.")
            raise GitbrainError("bad-import", message, "Correct the file, or say what it is with --format.") from None
        if path is None:
            self.batch.endings.update(succession.endings(self._decisions.values()))

    def _read(self, stream: BinaryIO, path: str | None, format: str) -> None:
        if format == JSONL:
            raise BadInput("usage", "A folder is read as Markdown.", "For JSON Lines, name the file.")
        if format == beads.BEADS:
            issues, items = beads.read(self._source(stream, path, MAX_FILE_BYTES))
            self.issues += issues
            self._take(items, format)
            return
        source = self._source(stream, path, MAX_FILE_BYTES if format in _DATA else MAX_TEXT_BYTES)
        if format in _PROSE and source.text.count("\n") > MAX_LINES:
            raise Unreadable(f"it is over the limit of {MAX_LINES:,} lines (split it into several files)")
        if not self._format and format in _PROSE and self._is_tagged_prose(source):
            format = tagged.TAGGED
        read = self._read_note if format == markdown.MARKDOWN else (_PROSE | _DATA)[format]
        items = read(source, self._view.context.warn)
        if format == INSTRUCTIONS and path and (folder := known.folder_ruled_by(source.name)):
            items = [item.read_further(_tied_to(folder, item.record)) for item in items]
        self._take(items, format)
        if format == tagged.TAGGED:
            self.report["tagged_files"].append(source.name)
        # An empty file retracts nothing, since it is more often a failed export than a change of mind.
        if path and os.path.isfile(path) and source.text.strip() and format != stores.MEM0:
            self.batch.files.update(
                source.prefix(name)
                for name in (_PROSE if self._format in _PROSE or format == INSTRUCTIONS else [format])
            )

    def _source(self, stream: BinaryIO, path: str | None, limit: int) -> Source:
        is_file = path is not None and os.path.isfile(path)
        if (path and is_file and os.path.getsize(path) > limit) or len(content := stream.read(limit + 1)) > limit:
            raise Unreadable(f"it is over the limit of {limit // 1_000_000} MB")
        try:
            text = re.sub("\r\n?", "\n", content.decode("utf-8-sig"))
        except UnicodeDecodeError:
            text = "\0"
        if "\0" in text:
            raise Unreadable("it is not UTF-8 text (save it again as UTF-8)")
        if path and is_file:
            return Source(self._name(path), text, os.path.getmtime(path))
        return Source("stdin", text, time.time())

    def _read_note(self, source: Source, warn: Callable[[str], None]) -> list[Incoming]:
        page = headers.split(source.text)
        items = markdown.note_from(source, page, warn)
        if decision := decisions.read(source, page):
            self._decisions[decision.name] = decision
            return [decisions.applied(decision, page, item, warn) for item in items]
        return items

    def _link_decisions(self, read: set[str]) -> None:
        """Either of two records may state the link between them, so those nearby are looked at, but not imported."""
        for path in sorted(self._near_decisions() - read):
            if os.path.isfile(path) and os.path.realpath(path) == path:
                with suppress(Unreadable, OSError), open(path, "rb") as stream:
                    source = self._source(stream, path, MAX_TEXT_BYTES)
                    if decision := decisions.read(source, headers.split(source.text)):
                        self._decisions[decision.name] = decision
        self.batch.endings.update(succession.endings(self._decisions.values()))

    def _near_decisions(self) -> set[str]:
        def path(name: str) -> str:
            return os.path.normpath(os.path.join(self._root, os.path.expanduser(name)))

        filed = [each for each in self._decisions.values() if each.name != "stdin"]
        linked = {path(name) for each in filed for name in succession.linked_files(each)}
        near = {file for file in linked if "\0" not in file and paths.within(self._root, file)}
        for folder in {glob.escape(path(each.folder)) for each in filed}:
            for pattern in ("*", "*/README.md", "*/index.md"):
                near.update(map(os.path.normpath, glob.glob(os.path.join(folder, pattern))))
        return {file for file in near if file.lower().endswith(_SUFFIXES)}

    def _take(self, items: list[Incoming], format: str) -> None:
        may_be = not self._format and format in (JSONL, stores.MEM0, stores.SERVER_MEMORY)
        if format == tagged.TAGGED or (may_be and tagged.is_tagged(items, self._known(), is_prose=False)):
            items, untagged, meta, others = tagged.sort(items, self._wanted)
            self.report["untagged"] += (self._view.context.redactor().text(start) for start in untagged)
            self.report["meta"] += meta
            self.report["other_projects"] += others
        if format not in self.report["formats"]:
            self.report["formats"].append(format)
        self.batch.incoming.extend(items)

    def _is_tagged_prose(self, source: Source) -> bool:
        if re.search(tagged.SEPARATOR, source.text):
            return True  # Hermes keeps one such file for all projects.
        # basic-memory's observations look the same: - [category] text
        if "[" not in source.text or re.search(r"(?mi)^permalink:|^#+ Observations\s*$", source.text):
            return False
        if not re.search(r"(?m)^(?:[-*+•#\d.)]+[ \t]+)?(?:\*\*)?\[ ?\w[\w.-]* ?\](?!\()", source.text):
            return False
        entries = tagged.entries(source, lambda _: None)
        return tagged.is_tagged(entries, self._known(), is_prose=not headers.split(source.text).rough_header)

    def _known(self) -> set[str]:
        return self._names | {p.name for p in self._view.resolution.registry.projects() if not p.private}

    def _name(self, path: str) -> str:
        """The path has no link in it, so it need not be resolved again."""
        if not (name := paths.inside(self._root, path)):
            from_home = paths.inside(self._users_home, path)
            name = f"~/{from_home}" if from_home else path.replace(os.sep, "/")
        return name.encode(errors="replace").decode()

    def _files_in(self, top: str, hidden: Sequence[str] = (".cursor",)) -> Iterator[str]:
        """No link is followed, and no other checkout is entered, nor any hidden folder but those named."""
        for folder, subfolders, names in os.walk(top):
            subfolders[:] = sorted(name for name in subfolders if self._enters(os.path.join(folder, name), hidden))
            for path in (os.path.join(folder, name) for name in sorted(names)):
                name = os.path.basename(path).lower()
                is_text = name in READERS or (name.endswith(_SUFFIXES) and not name.startswith("."))
                if is_text and stat.S_ISREG(os.lstat(path).st_mode):
                    yield path

    def _enters(self, folder: str, hidden: Sequence[str]) -> bool:
        name = os.path.basename(folder)
        if (name.startswith(".") and name not in hidden) or name in _NOT_ITS_OWN or folder == self._view.home.path:
            return False
        is_apart = any(os.path.lexists(os.path.join(folder, marker)) for marker in (".git", "pyvenv.cfg"))
        return not is_apart and not is_ignored(self._view.home, folder)


def _tied_to(folder: str, record: Record) -> Record:
    """A rule with globs says itself what it is for."""
    return record if globs.of(record) else record.updated(refs=[*record.fields.get("refs", ()), folder])


def _by_name(path: str) -> str | None:
    folder, name = os.path.split(path)
    if name.lower() in READERS:
        return INSTRUCTIONS
    if not name.lower().endswith((*_SUFFIXES, ".txt")):
        return None
    if known.is_in_a_rules_folder(path):
        return INSTRUCTIONS
    if name.lower().endswith(".mdc") or f"{os.sep}.cursor{os.sep}rules" in folder:
        return CURSOR
    is_claudes = os.path.basename(folder) == "memory" and (".claude" in folder or os.path.exists(f"{folder}/MEMORY.md"))
    return CLAUDE_MEMORY if is_claudes or name == "MEMORY.md" else markdown.MARKDOWN


def _by_content(start: bytes) -> str:
    text = start.decode("utf-8-sig", "replace").lstrip().lower()
    first = re.split("[\r\n]", text, maxsplit=1)[0]
    has_own_fields = re.search(r'"\s*(title|body)\s*"\s*:', re.sub(r'"metadata"\s*:\s*\{[^}]*\}', "", first))
    if f'"{bundle.MARK}"' in first and not has_own_fields:
        return BUNDLE
    is_issue = all(re.search(pattern, first) for pattern in _OF_AN_ISSUE)
    if (is_issue or re.search(_OF_BEADS, first)) and '"untrusted"' not in first:
        return beads.BEADS
    if re.search(_OF_A_GRAPH, first) and not has_own_fields:
        return stores.SERVER_MEMORY
    if re.search(r'"\s*memory\s*"\s*:|^\{\s*"results"\s*:\s*\[\s*\]', text) and text[0] in "[{" and not has_own_fields:
        return stores.MEM0
    return tagged.TAGGED if re.match(r"\[ ?\w[\w.-]* ?\] ", text) else JSONL
