"""What crosses the wall on purpose: moves, notes, rules and descriptions."""
