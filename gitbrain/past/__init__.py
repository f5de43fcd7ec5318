"""What gitbrain keeps of agent sessions, on this machine only."""
