"""What an agent should know as it starts: the other features' signals, under one budget."""
