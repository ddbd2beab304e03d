"""Tags for the documents of somebody's own index, before they are indexed."""

from typing import Annotated, Any

from fastapi import APIRouter, Body, Request
from pydantic import BaseModel, Field

from dcmrm.errors import NotFound

router = APIRouter(tags=["ingest"])
MAX_DOCUMENTS = 500


Documents = Annotated[
    list[dict[str, Any]], Body(max_length=MAX_DOCUMENTS, description="Each as it will be indexed.")
]
Ids = Annotated[list[str | None] | None, Body(description="With its id, a document keeps its corrections.")]


class Refusal(BaseModel):
    position: int
    reason: str


class TaggedBatch(BaseModel):
    documents: list[dict[str, Any]] = Field(description="All of them, in order, with the tags' field added.")
    failures: list[Refusal]


@router.post("/annotate")
def annotate(request: Request, documents: Documents, ids: Ids = None) -> TaggedBatch:
    """Tag documents by the model of the index that `serve --annotate` names. Nothing is written to that index."""
    if not (tagger := request.app.state.tagger):
        raise NotFound("This server tags no documents. Start it with `pictag serve --annotate INDEX`.")
    results = tagger.annotate(documents, ids)
    return TaggedBatch(
        documents=[
            document | ({tagger.field: own.field} if own.field else {})
            for document, own in zip(documents, results, strict=True)
        ],
        failures=[Refusal(position=at, reason=own.problem) for at, own in enumerate(results) if own.problem],
    )
