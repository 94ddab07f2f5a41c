"""Parsing and validating a request's body and query."""

import re
from collections.abc import Mapping
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field, ValidationError
from starlette.datastructures import QueryParams
from starlette.requests import Request

from overbank.server.service import Caller
from overbank.server.web.errors import ProblemError, invalid
from overbank.server.web.input_files import limited

Limit = Annotated[int, Field(ge=1), AfterValidator(lambda limit: min(limit, 10_000))]
"""The size of a page. The standard says that one too large is lowered, not refused."""


def media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


def require_acceptable(request: Request, offered: str) -> None:
    """Refuse a request whose Accept header rules out the only media type on offer."""
    accept = request.headers.get("accept", "").lower().replace(" ", "") or "*/*"
    ranges = {each.partition(";")[0]: each for each in accept.split(",")}
    fitting = [
        ranges[each] for each in (offered, f"{offered.split('/')[0]}/*", "*/*") if each in ranges
    ]
    if not fitting or re.search(r";q=0(\.0*)?(;|$)", fitting[0]):
        raise ProblemError(406, f"This comes only as {offered}, which the Accept header rules out.")


async def read_json[Body: BaseModel](request: Request, model: type[Body]) -> Body:
    if media_type(request.headers) != "application/json":
        raise ProblemError(415, "Send the request as application/json.")
    most, what = (
        Caller.of(request).service.settings.max_body_mb,
        "This request (files go to /uploads)",
    )
    body = b"".join(
        [chunk async for chunk in limited(request.stream(), request.headers, most, what)]
    )
    try:
        return model.model_validate_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValidationError as error:
        raise invalid(error) from None


def read_query[Query: BaseModel](request: Request, model: type[Query]) -> Query:
    return read_parameters(request.query_params, model)


def read_parameters[Query: BaseModel](query: QueryParams, model: type[Query]) -> Query:
    """Validate a query. Repeating a parameter is the same as listing values with commas."""
    try:
        return model.model_validate({name: ",".join(query.getlist(name)) for name in query})
    except ValidationError as error:
        raise invalid(error) from None
