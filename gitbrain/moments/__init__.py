"""What an agent is offered unasked: the brief, and the memories that a prompt, a file or a command calls for."""
