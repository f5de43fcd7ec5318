"""What is owed: tasks, goals and leads. Returns data; never prints."""
