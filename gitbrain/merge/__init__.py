"""Pure functions of git trees: three-way merges, and the rewrite that a purge makes."""
