"""Finding spaCy's model for a language. English installs itself."""
