"""Which project a directory is, who may claim a name, and what a project may see."""
