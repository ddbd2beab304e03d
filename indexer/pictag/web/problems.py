"""Every failure as one kind of answer."""

from typing import Literal

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.types import Receive, Scope, Send

from dcmrm.errors import DcmrmError, EngineError, EngineUnavailable, NotFound, UsageError
from pictag.store.store import NoIndex
from pictag.web.api.shapes import ID_PATTERN
from pictag.web.error_page import error_page, is_navigation, token_page
from pictag.web.originals import FileUnavailable


class Forbidden(DcmrmError):
    """The token is not enough for this."""


Code = Literal[
    "bad_request",
    "unauthorized",
    "forbidden",
    "not_found",
    "no_index",
    "failed",
    "file_unavailable",
    "too_large",
    "engine_down",
]
# The status, and the heading of the page.
_KINDS: dict[Code, tuple[int, str]] = {
    "bad_request": (400, "This address cannot be understood"),
    "unauthorized": (401, "This gallery needs its token"),
    "forbidden": (403, "This is not allowed"),
    "not_found": (404, "Not found"),
    "no_index": (404, "There are no photos yet"),
    "file_unavailable": (404, "The file cannot be read"),
    "failed": (409, "That did not work"),
    "too_large": (413, "The request is too large"),
    "engine_down": (503, "The search engine does not answer"),
}
_CODES: dict[type[DcmrmError], Code] = {
    UsageError: "bad_request",
    Forbidden: "forbidden",
    NoIndex: "no_index",
    NotFound: "not_found",
    FileUnavailable: "file_unavailable",
    EngineUnavailable: "engine_down",
}
_FRAMEWORK_CODES: dict[int, Code] = {404: "not_found", 413: "too_large"}
HANDLED = (DcmrmError, RequestValidationError, HTTPException)


class Problem(BaseModel):
    """Why a request failed."""

    error: Code
    detail: str = Field(description="The thing, the cause and the remedy, fit to show as it is.")


class _ProblemResponse(Response):
    """JSON, or a page if it turns out to answer a browser's navigation."""

    def __init__(self, body: Problem, status: int) -> None:
        headers = {"vary": "accept"} | ({"www-authenticate": "Bearer"} if status == 401 else {})
        super().__init__(body.model_dump_json(), status, headers, "application/json")
        self._problem, self._shared_headers = body, headers

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request, code = Request(scope), self._problem.error
        if not is_navigation(request):
            await super().__call__(scope, receive, send)
            return
        page = (
            token_page(request)
            if code == "unauthorized"
            else error_page(_KINDS[code][1], self._problem.detail)
        )
        await HTMLResponse(page, self.status_code, self._shared_headers)(scope, receive, send)


def problem(code: Code, detail: str, status: int | None = None) -> Response:
    body = Problem(error=code, detail=detail.encode(errors="replace").decode())
    return _ProblemResponse(body, status or _KINDS[code][0])


async def answer_crash(request: Request, error: Exception) -> Response:
    """The server logs the error itself."""
    return problem(
        "failed", "pictag has met a fault of its own. The terminal of `pictag serve` shows the cause.", 500
    )


async def answer_error(request: Request, error: Exception) -> Response:
    """The answer to one of `HANDLED`."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        is_id = first.get("ctx", {}).get("pattern") == ID_PATTERN
        cause = (
            "A photo's id has 64 digits and letters from a to f. Check that the link is whole"
            if is_id
            else first["msg"]
        )
        return problem("bad_request", f"{'.'.join(map(str, first['loc']))}: {cause}.")
    if isinstance(error, HTTPException):
        code = _FRAMEWORK_CODES.get(error.status_code, "bad_request")
        if code == "not_found" and is_navigation(request):
            return problem(code, "The gallery has no page at this address. Check how it is spelled.")
        return problem(code, f"{error.detail}. /api/openapi.json describes the API.", error.status_code)
    if isinstance(error, EngineError) and error.kind == "index_not_found_exception":
        return problem("no_index", "The index has been dropped. Make it again with `pictag index FOLDER`.")
    return problem(
        next((code for kind, code in _CODES.items() if isinstance(error, kind)), "failed"), str(error)
    )
