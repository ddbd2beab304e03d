"""The query language: from what a person types to what has to be looked for. Nothing here asks the engine."""
