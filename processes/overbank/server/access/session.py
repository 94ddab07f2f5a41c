"""A browser's session. It holds its token as a cookie, since tiles and downloads send no header."""

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from overbank.server.service import Caller

COOKIE = "overbank_token"


async def get_session(request: Request) -> Response:
    return JSONResponse({"user": Caller.of(request).user or None})


async def sign_in(request: Request) -> Response:
    response, secure = Response(status_code=204), Caller.of(request).url.startswith("https")
    # Lax lets a link in an email open. Other sites still cannot post, embed or fetch as the user.
    response.set_cookie(COOKIE, token_of(request), secure=secure, httponly=True, samesite="lax")
    return response


async def sign_out(_: Request) -> Response:
    response = Response(status_code=204, headers={"Clear-Site-Data": '"cache", "storage"'})
    response.delete_cookie(COOKIE)
    return response


def token_of(request: Request) -> str:
    return bearer_of(request) or request.cookies.get(COOKIE, "")


def bearer_of(request: Request) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""
