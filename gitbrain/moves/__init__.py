"""Records that change place: shared, renamed, absorbed, or moved by another machine."""
