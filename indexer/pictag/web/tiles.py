"""The tile server that the owner has named for the map."""

import re

from dcmrm.errors import UsageError

# The origin goes into the content security policy, so it has only what a source there can have.
_TEMPLATE = re.compile(
    r"(https?://[a-z0-9-]+(?:\.[a-z0-9-]+)*(?::([0-9]{1,5}))?)/[^\s#\\]*", re.IGNORECASE | re.ASCII
)


def tile_origin(template: str) -> str:
    """The scheme, host and port of an address with `{z}`, `{x}` and `{y}` in it."""
    match = _TEMPLATE.fullmatch(template)
    if (
        not match
        or int(match[2] or 0) > 65535
        or {*re.findall("{.*?}|[{}]", template)} != {"{z}", "{x}", "{y}"}
    ):
        raise UsageError(
            "--tiles needs an address such as https://tiles.example.org/{z}/{x}/{y}.png: one host name or IPv4 "
            "address with no password, and {z}, {x} and {y} but no other placeholder."
        )
    return match[1].lower()
