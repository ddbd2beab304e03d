"""What the commands do, as plain functions that report progress."""
