"""What lies in the home folder: settings, brains and their index files."""
