"""The command line's readers and writers. docs/command-line.md describes the formats."""
