"""What differs between a brain's files and its last commit."""

from gitbrain.store import cache, layout, scan
from gitbrain.store.brain import Brain
from gitbrain.store.git import Git


def uncommitted(brain: Brain, git: Git) -> list[str]:
    """Records and brain files that were added, changed or removed by hand."""
    committed = {path: blob for path, _, blob in git.files(git.head)}
    changed = [
        path
        for path in (layout.INDEX_FILE, *layout.SKELETON)
        if scan.blob_on_disk(brain.file(path)) != committed.get(path)
    ]
    for area in brain.areas():
        prefix = area.folder + "/"
        on_disk = cache.consult([area], lambda caches: caches[0].blobs())
        inside = (path.removeprefix(prefix) for path in committed if path.startswith(prefix))
        paths = on_disk.keys() | filter(area.kind_of, inside)
        changed += (prefix + path for path in sorted(paths) if on_disk.get(path) != committed.get(prefix + path))
    return changed
