"""What an agent is offered unasked: the brief, and the matches for a prompt."""
