"""What differs between a brain's files and its last commit."""

from gitbrain.cache import pool
from gitbrain.git.blobs import blob_on_disk
from gitbrain.git.objects import Git
from gitbrain.home.brain import Area, Brain
from gitbrain.records import layout


def uncommitted(brain: Brain, git: Git, areas: list[Area] | None = None) -> list[str]:
    """Records and brain files that were added, changed or removed by hand, in all areas or in some."""
    head = git.head
    own_files = (layout.INDEX_FILE, *layout.SKELETON)
    changed = [path for path in own_files if blob_on_disk(brain.file(path)) != git.blob_at(head, path)]
    for area in brain.areas() if areas is None else areas:
        prefix = area.folder + "/"
        on_disk = pool.consult([area], lambda caches: caches[0].blobs())
        committed = {path.removeprefix(prefix): blob for path, _, blob in git.files(head, area.folder)}
        differing = {path for path, _ in on_disk.items() ^ committed.items()}
        if brain.is_teams:
            differing -= {path for path in differing & on_disk.keys() if layout.is_personal(prefix + path)}
        changed += (prefix + path for path in sorted(differing) if area.kind_of(path))
    return changed
