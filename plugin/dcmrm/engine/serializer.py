"""How answers are read. Apart from `connection`, because the client is slow to import."""

from typing import Any

from elastic_transport import SerializationError
from elasticsearch.serializer import OrjsonSerializer


class JsonOrText(OrjsonSerializer):
    """A proxy's error page is not JSON, and failing on it would hide the status that says whether to retry."""

    def loads(self, data: bytes) -> Any:
        try:
            return super().loads(data)
        except SerializationError:
            return data.decode(errors="replace")
