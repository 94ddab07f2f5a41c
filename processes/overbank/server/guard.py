"""What every request passes first: whose it is, where it comes from, and how often."""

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
from overbank.server.problems import ProblemError
from overbank.server.service import Caller, Service

COOKIE = "overbank_token"

PUBLIC = re.compile(r"/(|conformance|openapi|health|ready|processes(/[^/]+)?/?|app|static/.*)")
"""Anyone may read these, which hold nothing of any user's."""
PROBES = ("/health", "/ready", "/metrics")
"""Monitors ask for these by a machine's own address."""


class Guard:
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
        own_origin = request.headers.get("origin") in (None, self.origin, f"http://{host}")
        if not (own_origin and (known_host or (self.users and path in PROBES))):
            raise ProblemError(403, "The Host or Origin is not this server's; see server.url.")

        user = self.users.get(_hash(token_of(request))) if self.users else ""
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
            raise ProblemError(404 if "\0" in path else 400, "No name here holds a NUL.")
        config = self.service.config
        return Caller(
            self.service, user or "", config.url if config.server.url else f"http://{host}"
        )


def token_of(request: HTTPConnection) -> str:
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else request.cookies.get(COOKIE, "")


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
    """Looking up a hash takes a time that says nothing about the token."""
    return hashlib.sha256(token.encode(errors="replace")).digest()
