"""Answering with an error: a page for a browser, and an exception document for a program."""

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from overbank.core.errors import InputError
from overbank.server.web import pages
from overbank.server.web.errors import ProblemError, WrongAddressError, as_problem
from overbank.store.results import ResultLostError

# Java's own client sends this unless it is told otherwise, and cannot read a page.
JAVAS_ACCEPT = "text/html, image/gif, image/jpeg"

HEADINGS = {
    400: "This request cannot be used",
    401: "Sign in to see this",
    403: "This is not allowed",
    404: "There is nothing here",
    405: "This address cannot be opened as a page",
    413: "This is too large",
    429: "The server is busy",
    500: "Something went wrong",
    507: "The server is out of room",
    "no-such-job": "This job cannot be opened",
    "result-not-ready": "This job has not finished yet",
    "result-not-available": "This result is gone",
    "wrong-address": "This is not the server's address",
}


def answer(request: Request, error: Exception) -> Response:
    problem = as_problem(error)
    response = _page(request, problem) if _wants_page(request) else problem.response()
    response.headers.update({"Vary": "Accept", "Cache-Control": "no-store"})
    return response


def _wants_page(request: Request) -> bool:
    """A browser's window gets a page even from a link to JSON, so that its user can carry on."""
    asked, accepted = request.query_params.get("f"), request.headers.get("accept", "")
    if asked == "html" or request.headers.get("sec-fetch-dest") == "document":
        return True
    accepts_pages = accepted.startswith(pages.HTML_TYPE) and not accepted.startswith(JAVAS_ACCEPT)
    return accepts_pages and (asked != "json" or "upgrade-insecure-requests" in request.headers)


def _page(request: Request, problem: ProblemError) -> Response:
    document = problem.document
    is_astray = isinstance(problem, WrongAddressError)
    kind = "wrong-address" if is_astray else document["type"].rpartition("/")[2]
    title = HEADINGS.get(kind) or HEADINGS.get(problem.status) or document["title"]
    job = request.path_params.get("job")
    response = pages.render(
        request, "error.html", title=title, problem=document, kind=kind, job=job
    )
    response.status_code = problem.status
    response.headers.update(problem.headers or {})
    return response


HANDLERS = dict.fromkeys(
    (ProblemError, InputError, ResultLostError, HTTPException, ClientDisconnect, Exception), answer
)
