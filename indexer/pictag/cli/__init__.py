"""The command line: each module parses one command's arguments, calls a job and prints."""
