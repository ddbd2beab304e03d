"""The errors that a caller can act on."""


class DcmrmError(Exception):
    """A failure whose message names the thing, the cause and the remedy, fit to show as it is."""


class UsageError(DcmrmError):
    """An argument that can never work, whatever the state of the files and the engine."""


class NotFound(DcmrmError):
    """There is no such index, photo, word, file or correction."""
