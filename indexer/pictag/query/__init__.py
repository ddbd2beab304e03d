"""The query language: from what a person types to what has to be looked for. Nothing here does I/O."""
