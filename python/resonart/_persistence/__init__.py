"""Model files and pickles: the container, the checks on what it holds, and migrations."""
