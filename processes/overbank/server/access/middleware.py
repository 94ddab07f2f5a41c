"""The checks that every request passes first: its origin, its token and its rate."""

import hashlib
import re
import time
from urllib.parse import urlsplit

from limits import RateLimitItemPerMinute
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection, Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from overbank.server.config import LOOPBACK
from overbank.server.service import Caller, Service
from overbank.server.web.errors import ProblemError

COOKIE = "overbank_token"

PUBLIC = re.compile(r"/(|conformance|openapi|health|ready|processes(/[^/]+)?/?|app|static/.*)")
"""The paths that anyone may read, since they hold no user's data."""
PROBES = ("/health", "/ready", "/metrics")
"""The paths that a monitor may request by IP address, and so with an unknown Host."""


class AccessMiddleware:
    def __init__(self, app: ASGIApp, service: Service) -> None:
        self.app = app
        self.service = service
        settings, url = service.settings, urlsplit(service.config.url)
        self.hosts = {url.hostname, *LOOPBACK}
        self.origin = f"{url.scheme}://{url.netloc}"
        self.users = {
            _hash(token.get_secret_value()): user for user, token in settings.tokens.items()
        }
        self.rate = RateLimitItemPerMinute(settings.max_requests_per_minute)
        self.limiter = FixedWindowRateLimiter(MemoryStorage())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        app, start = self.app, time.perf_counter()
        # By RFC 9110 a range in an unknown unit is ignored, but Starlette would refuse it.
        if not (asked := MutableHeaders(scope=scope)).get("range", "").lower().startswith("bytes="):
            del asked["range"]

        async def send_guarded(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.setdefault("X-Content-Type-Options", "nosniff")
                headers.setdefault("Cache-Control", "private, no-cache")
                route = getattr(scope.get("route"), "path", "other")
                self.service.metrics.requests.labels(route, message["status"]).inc()
                self.service.metrics.latency.labels(route).observe(time.perf_counter() - start)
            await send(message)

        try:
            scope["caller"] = self._admit(HTTPConnection(scope))
        except ProblemError as error:
            app = error.response()
        await app(scope, receive, send_guarded)

    def _admit(self, request: HTTPConnection) -> Caller:
        path, host = request.scope["path"], request.headers.get("host", "").lower()
        # Another web site can make a user's browser send requests, even to loopback.
        known_host = re.sub(r":\d{1,5}$", "", host).strip("[]") in self.hosts
        origin = request.headers.get("origin")
        own_origin = origin in (None, self.origin, f"http://{host}")
        known_origin = own_origin or not {origin, "*"}.isdisjoint(self.service.config.server.cors)
        if not (known_origin and (known_host or (self.users and path in PROBES))):
            cause = "The Host or Origin is not this server's; see server.url and server.cors."
            raise ProblemError(403, cause)

        # A page from another site must send its own token. It may not use the user's cookie.
        token = token_of(request) if own_origin else _bearer(request)
        user = self.users.get(_hash(token)) if self.users else ""
        who = user or f"at {request.client.host if request.client else ''}"
        if not self.limiter.hit(self.rate, who):
            wait = self.limiter.get_window_stats(self.rate, who).reset_time - time.time()
            cause = f"This is over the limit of {self.rate.amount:,} requests a minute."
            raise ProblemError(429, cause, headers={"Retry-After": str(int(max(wait, 0)) + 1)})
        reads = request.scope["method"] in ("GET", "HEAD")
        if user is None and not (reads and PUBLIC.fullmatch(path)):
            cause = "Send your token, as in: Authorization: Bearer TOKEN"
            raise ProblemError(401, cause, headers={"WWW-Authenticate": "Bearer"})
        if "\0" in path or b"%00" in request.scope["query_string"]:
            raise ProblemError(
                404 if "\0" in path else 400, "A path or a query may not contain a NUL."
            )
        config = self.service.config
        return Caller(
            self.service, user or "", config.url if config.server.url else f"http://{host}"
        )


def token_of(request: HTTPConnection) -> str:
    return _bearer(request) or request.cookies.get(COOKIE, "")


def _bearer(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def session(request: Request) -> Response:
    """Give a browser its token as a cookie, since tiles and downloads can send no header."""
    response = Response(status_code=204)
    if request.method == "DELETE":
        response.delete_cookie(COOKIE)
    else:
        secure = Caller.of(request).url.startswith("https")
        response.set_cookie(
            COOKIE, token_of(request), secure=secure, httponly=True, samesite="strict"
        )
    return response


def _hash(token: str) -> bytes:
    """Tokens are looked up by their hash, so that the time taken reveals nothing about them."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
