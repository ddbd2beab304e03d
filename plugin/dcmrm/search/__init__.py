"""From what a person types to the engine's requests. Nothing here does I/O."""
