"""Queries for an index that pictag did not make, with the encoder that its tags came from."""

import dcmrm
from dcmrm.foreign.tag_field import DEFAULT_FIELD
from pictag.collection import Collection
from pictag.query.plan import text_length
from pictag.tagging.foreign import settings_of


def query_builder(collection: Collection, index: str, field: str = DEFAULT_FIELD) -> dcmrm.QueryBuilder:
    """A builder that also reads sentences, where the index's encoder reads text."""
    name = settings_of(collection, index, field).encoder
    if not (name and (encoder := collection.open_encoder(name)).reads_text):
        return dcmrm.QueryBuilder(collection.engine, index, field)
    return dcmrm.QueryBuilder(
        collection.engine,
        index,
        field,
        # A query comes alone. What people search for is private, and stays off the disk.
        encode_texts=lambda texts: encoder.encode_texts(texts, cache=len(texts) > 1),
        profile=encoder.profile,
        text_length=text_length,
    )
