"""The gallery as an ASGI application."""

import mimetypes
import threading
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp

from pictag.collection import Collection
from pictag.web.api import corrections, photos, search, words
from pictag.web.errors import HANDLED, Problem, answer_error
from pictag.web.gallery import Gallery
from pictag.web.guard import MAX_BODY_BYTES, Access, Guard

_STATIC = Path(__file__).with_name("static")
_PAGES = ("/", "/words", "/review")


def create_app(collection: Collection, access: Access) -> ASGIApp:
    gallery = Gallery(collection)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        threading.Thread(target=gallery.warm_up, daemon=True).start()
        yield
        gallery.teacher.close()

    app = FastAPI(
        title="pictag",
        version=version("pictag"),
        lifespan=lifespan,
        openapi_url="/api/openapi.json",
        # FastAPI's own documentation pages load their scripts from a CDN.
        docs_url=None,
        redoc_url=None,
        # Traces would hold the owner's searches, so no variable of the environment may turn them on.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
        max_body_size=MAX_BODY_BYTES,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={"default": {"model": Problem, "description": "Any failure."}},
        exception_handlers=dict.fromkeys(HANDLED, answer_error),
    )
    app.state.gallery = gallery
    for routes in (search, photos, corrections, words):
        app.include_router(routes.router, prefix="/api")
    for path in _PAGES:
        app.add_api_route(path, _page, methods=["GET", "HEAD"], include_in_schema=False)
    # Windows takes this from its registry, where it is often wrong, and browsers then refuse the modules.
    mimetypes.add_type("text/javascript", ".js")
    app.mount("/static", StaticFiles(directory=_STATIC))
    return Guard(app, access)


async def _page() -> FileResponse:
    return FileResponse(_STATIC / "index.html")
