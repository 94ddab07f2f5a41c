"""Requests' bodies and queries, within their limits."""

from collections.abc import AsyncIterable, AsyncIterator, Mapping

from pydantic import BaseModel, ValidationError
from starlette.requests import Request

from overbank.server.problems import ProblemError, invalid
from overbank.server.service import Caller


async def limited(
    chunks: AsyncIterable[bytes], headers: Mapping[str, str], megabytes: int, what: str
) -> AsyncIterator[bytes]:
    """Refused from its stated length if it has one, and else as soon as it is too long."""
    refusal = ProblemError(413, f"{what} is larger than the limit of {megabytes:,} MB.")
    if int(headers.get("content-length", 0)) > megabytes * 2**20:
        raise refusal
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > megabytes * 2**20:
            raise refusal
        yield chunk


def media_type(headers: Mapping[str, str]) -> str:
    return headers.get("content-type", "").partition(";")[0].strip().lower()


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
    """A parameter that is repeated is the same as one with commas."""
    query = request.query_params
    try:
        return model.model_validate({name: ",".join(query.getlist(name)) for name in query})
    except ValidationError as error:
        raise invalid(error) from None
