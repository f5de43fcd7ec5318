"""Agent hosts: their hooks, and the settings that connect them to gitbrain."""
