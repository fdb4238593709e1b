"""Who may use a route: tokens, and the checks that keep other web origins out."""

import hmac
from functools import lru_cache
from http import HTTPStatus
from ipaddress import ip_address
from urllib.parse import urlsplit

from aiohttp import web

from pipeline.web.refusals import Refusal


class Gate:
    """Any of `tokens` opens it. With none, only a worker bound to loopback lets anyone in."""

    def __init__(self, address: str, variable: str, *tokens: str) -> None:
        self._is_local, self._variable = is_loopback(address), variable
        self.tokens = [token.encode() for token in tokens if token]

    def admit(self, request: web.Request) -> None:
        self.check_origin(request)
        if self.tokens and not self.has_bearer(request):
            wanted = f"send `Authorization: Bearer TOKEN`, with the worker's {self._variable}"
            raise Refusal(HTTPStatus.UNAUTHORIZED, "bad_token", wanted)

    def has_bearer(self, request: web.Request) -> bool:
        scheme, _, token = request.headers.get("Authorization", "").partition(" ")
        return scheme.lower() == "bearer" and self.opens_to(token)

    def opens_to(self, token: str) -> bool:
        given = token.strip().encode(errors="replace")
        return any(hmac.compare_digest(given, known) for known in self.tokens)

    def check_origin(self, request: web.Request) -> None:
        if _is_cross_origin(request):
            raise _forbidden("foreign_origin", "pages of other origins may not use this worker")
        if self.tokens:
            return
        if not self._is_local:
            why = f"this worker listens beyond loopback, so set {self._variable} to use this route"
            raise _forbidden("no_token_set", why)
        # A page whose name has been pointed at 127.0.0.1 counts as the same origin.
        if not is_loopback(request.host):
            why = f"call this worker localhost or 127.0.0.1, or set {self._variable}"
            raise _forbidden("foreign_host", why)


@lru_cache(maxsize=64)
def is_loopback(address: str) -> bool:
    """Of `host` or `host:port`."""
    try:
        host = urlsplit(f"//{address}").hostname or ""
        return host == "localhost" or ip_address(host).is_loopback
    except ValueError:
        return False


def _is_cross_origin(request: web.Request) -> bool:
    headers = request.headers
    # A browser's own word holds even behind a proxy that rewrites Host.
    if site := headers.get("Sec-Fetch-Site"):
        follows_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
        return site != "same-origin" and not follows_link
    origin = headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host


def _forbidden(reason: str, message: str) -> Refusal:
    return Refusal(HTTPStatus.FORBIDDEN, reason, message)
