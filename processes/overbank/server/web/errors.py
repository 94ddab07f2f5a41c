"""Errors as OGC exception documents."""

import errno
from http import HTTPStatus
from typing import Any

from pydantic import ValidationError
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse

from overbank.core.errors import InputError
from overbank.store.results import ResultLostError

EXCEPTIONS = "http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/"

# uvicorn drops the connection after an error that was not expected, so say that it will.
CLOSING = {"Connection": "close"}


class ProblemError(Exception):
    """An HTTP error response. `kind` is one of the exception types that OGC defines."""

    def __init__(
        self,
        status: int,
        detail: str,
        kind: str | None = None,
        *,
        input: str | None = None,
        headers: dict[str, str] | None = None,
    ) -> None:
        super().__init__(detail)
        self.status = status
        self.headers = headers
        self.document: dict[str, Any] = {
            "type": EXCEPTIONS + kind if kind else "about:blank",
            "title": HTTPStatus(status).phrase,
            "status": status,
            "detail": detail,
        } | ({"input": input} if input else {})

    def response(self) -> JSONResponse:
        return JSONResponse(self.document, self.status, self.headers)


def answer(_: Request, error: Exception) -> JSONResponse:
    match error:
        case ProblemError():
            return error.response()
        case InputError():
            return ProblemError(400, str(error), input=error.name).response()
        case ResultLostError():
            cause = "This result is no longer whole, and cannot be made again. Run a new job."
            return ProblemError(404, cause, "result-not-available").response()
        case HTTPException():
            headers = dict(error.headers or {})
            return ProblemError(error.status_code, error.detail, headers=headers).response()
        case ClientDisconnect():
            return ProblemError(400, "The request was cut short.").response()
        case OSError(errno=errno.ENOSPC | errno.EDQUOT):
            return ProblemError(507, "The server's disk is full.", headers=CLOSING).response()
    return ProblemError(500, "Internal error; see the server's log.", headers=CLOSING).response()


def invalid(error: ValidationError) -> InputError:
    first = error.errors()[0]
    name = ".".join(map(str, first["loc"])) or "request"
    return InputError(name, first["msg"].removeprefix("Value error, "))


HANDLERS = dict.fromkeys(
    (ProblemError, InputError, ResultLostError, HTTPException, ClientDisconnect, Exception), answer
)
