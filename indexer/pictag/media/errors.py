"""Why a file gives no photo."""

from dcmrm.errors import DcmrmError


class UnreadablePhoto(DcmrmError):
    """The message is the reason alone: the caller knows the path."""


class NotAPhoto(UnreadablePhoto):
    """A file to pass over in silence, such as a document or the icon of a saved page."""
