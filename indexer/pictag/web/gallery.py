"""What a running gallery keeps between requests."""

import asyncio
import copy
import os
from contextlib import suppress
from typing import Annotated

from fastapi import Depends, Request

from dcmrm.errors import DcmrmError
from pictag.collection import Collection
from pictag.photo import StoredPhoto
from pictag.retrieval.searcher import Searcher
from pictag.review.teacher import Teacher, unknown_photo
from pictag.web.thumbnails import Thumbnails


class Gallery:
    """Making one starts the local node if that is the engine. The index need not exist yet."""

    def __init__(self, collection: Collection) -> None:
        # Somebody is waiting for every answer, and would rather hear that the engine is down.
        self.collection = copy.copy(collection)
        self.collection.engine = collection.engine.failing_fast()
        self.collection.forget_store()
        self.searcher = Searcher(self.collection)
        self.teacher = Teacher(self.collection)
        self.thumbnails = Thumbnails(collection.home)
        # A screenful of pictures must not take every thread and core from the searches.
        self.decoders = asyncio.Semaphore(max(2, min(os.cpu_count() or 1, 8)))

    def warm_up(self) -> None:
        """Load what the first search and the first correction would wait for."""
        # The request that needs any of it meets the same cause, and shows it.
        with suppress(DcmrmError):
            self.searcher.warm_up()
            self.teacher.stored_tagging()
        self.thumbnails.trim()

    def photo(self, identifier: str) -> StoredPhoto:
        found = self.collection.store.photos.get([identifier]).get(identifier)
        if not (found and found.photo.current_files):
            raise unknown_photo()
        return found.photo


async def _gallery(request: Request) -> Gallery:
    """FastAPI would give a plain function a thread of its own."""
    gallery: Gallery = request.app.state.gallery
    return gallery


Served = Annotated[Gallery, Depends(_gallery)]
