"""Records on disk: files, git, the index file and the search cache."""
