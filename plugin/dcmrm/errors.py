"""The errors that a caller can act on."""


class DcmrmError(Exception):
    """A failure whose message names the thing, the cause and the remedy, fit to show as it is."""


class UsageError(DcmrmError):
    """An argument that can never work, whatever the state of the files and the engine."""


class NotFound(DcmrmError):
    """There is no such index, photo, word or correction."""


class FileError(DcmrmError):
    """A file or folder cannot be read, understood or written."""


class ModelError(DcmrmError):
    """An encoder, a language model or the learnt model cannot be had, loaded or run."""


class StateError(DcmrmError):
    """The index, or the computer, is not in a state that allows this."""


class EngineError(DcmrmError):
    """The engine refused a request or did not answer. `kind` is its own name for the cause."""

    def __init__(self, message: str, status: int | None = None, kind: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.kind = kind


class EngineUnavailable(EngineError):
    """A failure that the same request may not meet a moment later."""


class DamagedIndex(EngineError):
    """A shard's files cannot be read, and waiting will not mend them."""
