"""Corpus extension as a job: `run.extend`, `run.preview`, `history.list_runs` and `history.undo`."""
