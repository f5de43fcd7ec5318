"""A repository's objects and index, through dulwich, and the git program."""
