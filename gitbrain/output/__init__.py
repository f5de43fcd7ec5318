"""Turn results into text for people, compact text for agents, or JSON. Stored text stays inert in each."""
