"""Between machines: remotes, sync, clone and purge."""
