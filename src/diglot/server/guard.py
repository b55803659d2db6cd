"""What every request passes first: who may ask, and how much they may send."""

import asyncio
import hmac
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from diglot.server.errors import ApiError
from diglot.server.page import sign_in_page
from diglot.server.settings import MAX_MESSAGE_BYTES, Limits, Settings, is_loopback

UPLOADS = ("/v1/audio/transcriptions", "/v1/audio/identifications", "/jobs")

_OPEN = ("/health", "/session", "/page/style.css")
_FORM_BYTES = 1 << 16  # beside the file
_POLICY = (
    "default-src 'self'; img-src 'self' data:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"
_HEADERS = {
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings
        self._names = {_host_name(name) for name in settings.allowed_hosts}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self._app(scope, receive, send)
        request, send = HTTPConnection(scope), _with_headers(send, scope["path"])
        try:
            self._check_site(request)
            self._check_key(request)
        except ApiError as error:
            asks_for_page = error.status == 401 and scope["type"] == "http" and scope["path"] == "/"
            return await (sign_in_page() if asks_for_page else error.response())(scope, receive, send)
        if scope["type"] == "http":
            receive = _LimitedBody(request, receive, self._settings.limits)
        await self._app(scope, receive, send)

    def _check_site(self, request: HTTPConnection) -> None:
        """A page of another site can make a browser call us: directly, or by pointing its own name here."""
        host, origin = request.headers.get("host", "").lower(), request.headers.get("origin")
        any_name = not self._names and not is_loopback(self._settings.host)  # the key guards such a server
        if not (any_name or is_loopback(_host_name(host)) or _host_name(host) in self._names):
            raise ApiError(403, "wrong_host", "this server does not go by that name; see --allow-host")
        if origin is None:
            follows_link = (
                request.headers.get("sec-fetch-dest") == "document" and request.scope["path"] == "/"
            )
            ours = follows_link or request.headers.get("sec-fetch-site") not in ("cross-site", "same-site")
        else:
            address = origin.lower().partition("://")[2]
            ours = address == host or address in self._settings.allowed_hosts
        if not ours:
            raise ApiError(403, "wrong_origin", "pages of other sites may not use this server")

    def _check_key(self, request: HTTPConnection) -> None:
        key = self._settings.api_key
        if key is None or request.scope["path"] in _OPEN:
            return
        scheme, _, given = request.headers.get("authorization", "").partition(" ")
        name, token = session_cookie(key)
        bearer = scheme.lower() == "bearer" and is_same(given.strip(), key)
        if not bearer and not is_same(request.cookies.get(name, ""), token):
            raise ApiError(401, "invalid_api_key", "give the server's key, as `Authorization: Bearer KEY`")


def is_same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), secret.encode())


def session_cookie(key: str) -> tuple[str, str]:
    """Its name and value. Servers on one host share their cookies, so the name too follows from the key."""
    name, token = (hmac.digest(key.encode(), use, "sha256").hex() for use in (b"name", b"page"))
    return f"diglot-{name[:4]}", token


def _host_name(address: str) -> str:
    try:
        return "" if "@" in address else urlsplit(f"//{address}").hostname or ""
    except ValueError:
        return ""


def _with_headers(send: Send, path: str) -> Send:
    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start":
            policy = _DOCS_POLICY if path == "/docs" else _POLICY
            MutableHeaders(scope=message).update({**_HEADERS, "Content-Security-Policy": policy})
        await send(message)

    return sending


class _LimitedBody:
    """Raises as soon as a body proves too large, whether or not it stated its length, or stalls."""

    def __init__(self, request: HTTPConnection, receive: Receive, limits: Limits) -> None:
        self._receive, self._limits, self._more = receive, limits, True
        self._upload = request.scope["path"] in UPLOADS
        self._most = limits.upload_bytes + _FORM_BYTES if self._upload else MAX_MESSAGE_BYTES
        self._stated, self._count = int(request.headers.get("content-length", 0)), 0

    async def __call__(self) -> Message:
        self._check(self._stated)
        try:
            async with asyncio.timeout(self._limits.idle_s if self._more else None):
                message = await self._receive()
        except TimeoutError:
            raise ApiError(408, "timeout", f"nothing was sent for {self._limits.idle_s:g} s") from None
        self._count, self._more = self._count + len(message.get("body", b"")), message.get("more_body", False)
        self._check(self._count)
        return message

    def _check(self, count: int) -> None:
        if count > self._most:
            raise too_large(self._limits) if self._upload else ApiError(413, None, "the body is over 1 MiB")


def too_large(limits: Limits) -> ApiError:
    return ApiError(413, "file_too_large", f"the file is over the limit of {limits.upload_mb:g} MB", "file")
