"""What is worked out of each photo. To add an extractor, give it a module here and a line below."""

EXTRACTORS = [
    "pictag.extractors.embedding:Embedding",
    "pictag.extractors.places:Places",
    "pictag.extractors.sketch:Sketch",
]
"""By name, so that a command that extracts nothing imports none of their libraries."""

SLOW_EXTRACTORS = {
    "text": "pictag.extractors.printed_text:PrintedText",
    "faces": "pictag.extractors.faces:Faces",
}
"""Those that an index has to ask for, by the name of their option."""
