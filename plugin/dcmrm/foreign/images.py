"""Encoding the documents' images. Each vector is stored in its document, so no later run reads the image again."""

import base64
import uuid
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Protocol

from dcmrm.arrays import Floats, pack_vector
from dcmrm.engine.client import Json
from dcmrm.errors import DcmrmError
from dcmrm.foreign.foreign_index import Address, values_at
from dcmrm.foreign.items import Fields, own_values
from dcmrm.foreign.tag_field import TagField
from dcmrm.progress import Advance

# All that a kill costs: a few seconds of encoding.
_PAGE_SIZE = 64


class Images(Protocol):
    """Turns the values of an image field into vectors. A method raises `DcmrmError` to fail one document."""

    @property
    def recipe(self) -> str:
        """Says how the vectors are made. Those of another recipe are made again."""

    @property
    def workers(self) -> int:
        """How many threads may call it at once."""

    def version(self, name: str) -> str:
        """Quick to get, and another whenever the image is another."""

    def vector(self, name: str) -> Floats:
        """The image's vector (d,)."""


def encode_images(
    field: TagField,
    fields: Fields,
    query: Json,
    images: Images,
    advance: Advance,
) -> Iterator[tuple[int, dict[Address, str]]]:
    """Bring the stored vectors in step with the images. Yields how many a page had encoded, and its failures."""
    run = uuid.uuid4().hex
    wanted = [fields.inputs[0], f"{field.name}.encoded"]
    pool = ThreadPoolExecutor(images.workers)
    try:
        for page in field.index.pages(field.not_in_run(query, run), wanted, _PAGE_SIZE):
            bodies, problems, encoded = {}, {}, 0
            results = pool.map(lambda hit: _encoded(hit, fields, images), page)
            for hit, (value, problem) in zip(page, results, strict=True):
                if problem:
                    problems[Address.of(hit)] = problem
                if value != own_values(hit, fields).get("encoded"):
                    bodies[Address.of(hit)] = field.update({"encoded": value}, run)
                    encoded += value is not None
                advance(1)
            if bodies:
                field.make()
                problems |= field.index.update(bodies)[1]
            yield encoded, problems
    finally:
        pool.shutdown(cancel_futures=True)
    field.index.documents.refresh()


def _encoded(hit: Json, fields: Fields, images: Images) -> tuple[Json | None, str | None]:
    """What to store, and what went wrong. An image that is out of reach for now keeps its vector."""
    name = next(iter(values_at(hit.get("_source"), fields.inputs[0])), "")
    if not isinstance(name, str):
        return None, f"{fields.image} is not a string"
    if not name:
        return None, None
    stored = own_values(hit, fields).get("encoded")
    if stored and (stored["image"], stored["recipe"]) != (name, images.recipe):
        stored = None
    try:
        version = images.version(name)
        if stored and stored["version"] == version:
            return stored, None
        vector = base64.b64encode(pack_vector(images.vector(name))).decode()
    except DcmrmError as error:
        return stored, f"{name}: {error}"
    return {"image": name, "recipe": images.recipe, "version": version, "vector": vector}, None
