"""Every failure as one kind of answer."""

from typing import Literal

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response

from dcmrm.errors import DcmrmError, EngineError, EngineUnavailable, NotFound, UsageError
from pictag.store.store import NoIndex
from pictag.web.thumbnails import FileUnavailable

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
_STATUSES: dict[Code, int] = {
    "bad_request": 400,
    "unauthorized": 401,
    "forbidden": 403,
    "not_found": 404,
    "no_index": 404,
    "file_unavailable": 404,
    "failed": 409,
    "too_large": 413,
    "engine_down": 503,
}
_CODES: dict[type[DcmrmError], Code] = {
    UsageError: "bad_request",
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


def problem(code: Code, detail: str, status: int | None = None) -> Response:
    body = Problem(error=code, detail=detail.encode(errors="replace").decode())
    return Response(body.model_dump_json(), status or _STATUSES[code], media_type="application/json")


async def answer_error(request: Request, error: Exception) -> Response:
    """The answer to one of `HANDLED`."""
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        return problem("bad_request", f"{'.'.join(map(str, first['loc']))}: {first['msg']}.")
    if isinstance(error, HTTPException):
        code = _FRAMEWORK_CODES.get(error.status_code, "bad_request")
        return problem(code, f"{error.detail}. /api/openapi.json describes the API.", error.status_code)
    if isinstance(error, EngineError) and error.kind == "index_not_found_exception":
        return problem("no_index", "The index has been dropped. Make it again with `pictag index FOLDER`.")
    return problem(
        next((code for kind, code in _CODES.items() if isinstance(error, kind)), "failed"), str(error)
    )
