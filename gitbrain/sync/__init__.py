"""Between machines: remotes, sync, clone, conflicts and purge."""
