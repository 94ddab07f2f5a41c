"""Errors as OGC exception documents."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse

from overbank.api import InputError

EXCEPTIONS = "http://www.opengis.net/def/exceptions/ogcapi-processes-1/1.0/"


class ProblemError(Exception):
    """An answer other than success. `kind` is one of the standard's exception types."""

    def __init__(self, status: int, detail: str, kind: str | None = None) -> None:
        super().__init__(detail)
        self.status = status
        self.detail = detail
        self.kind = kind

    def response(self) -> JSONResponse:
        document = {
            "type": EXCEPTIONS + self.kind if self.kind else "about:blank",
            "title": HTTPStatus(self.status).phrase,
            "status": self.status,
            "detail": self.detail,
        }
        return JSONResponse(document, self.status)


def answer(_: Request, error: Exception) -> JSONResponse:
    match error:
        case ProblemError():
            return error.response()
        case InputError():
            return ProblemError(400, str(error)).response()
        case HTTPException():
            response = ProblemError(error.status_code, error.detail).response()
            response.headers.update(error.headers or {})
            return response
    return ProblemError(500, "Internal error; see the server's log.").response()


HANDLERS = dict.fromkeys((ProblemError, InputError, HTTPException, Exception), answer)
