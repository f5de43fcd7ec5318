"""Whether the part of a file that a memory speaks of is still as it was."""
