"""The application, put together, and the routes that are about the server itself."""

from contextlib import suppress
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi_offline import FastAPIOffline
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from starlette.exceptions import HTTPException
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from diglot.formats import FORMATS
from diglot.languages import language_name
from diglot.server import api, identifying, reviewing, sockets
from diglot.server.errors import ApiError, explain
from diglot.server.guard import Guard, is_same, session_cookie
from diglot.server.loaded import public_name
from diglot.server.metrics import Measuring
from diglot.server.page import home_page, page_file, sign_in_page
from diglot.server.service import Served, Service

_DESCRIPTION = """Transcribes recordings in which people switch language.
The routes under `/v1` follow OpenAI's.

Live captions are a WebSocket, `/v1/audio/live`, which OpenAPI cannot describe: see diglot's manual."""

router = APIRouter(tags=["Server"])


def create_app(service: Service) -> FastAPI:
    app = FastAPIOffline(
        title="diglot",
        version=version("diglot"),
        description=_DESCRIPTION,
        redoc_url=None,
        swagger_ui_parameters={"validatorUrl": None},
        # An environment set up for OpenTelemetry would otherwise be sent what requests hold.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.service = service
    for routes in (api.router, identifying.router, sockets.router, reviewing.router, router):
        app.include_router(routes)
    for kind in (HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _answer_error)
    app.add_middleware(_Explaining)
    app.add_middleware(Guard, service.settings)
    app.add_middleware(Measuring, service.metrics)
    return app


async def _answer_error(request: Request, error: Exception) -> Response:
    # FastAPI wraps whatever was raised while it read a body.
    return explain(error.__cause__ if isinstance(error.__cause__, ApiError) else error).response()


class _Explaining:
    """Starlette's own last resort would let the server log the exception's message."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await self._app(scope, receive, send)
        except Exception as error:
            response = explain(error).response()
            if scope["type"] == "http":
                with suppress(RuntimeError):  # an answer has begun
                    await response(scope, receive, send)


@router.get("/health")
async def health(service: Served, response: Response) -> dict[str, str]:
    """Needs no key. The models are loaded before the server listens."""
    if service.closing.is_set():
        response.status_code = 503
    return {"status": "shutting down" if service.closing.is_set() else "ok"}


@router.get("/metrics", response_class=Response)
def metrics(service: Served) -> Response:
    """In Prometheus's text format."""
    return Response(generate_latest(service.metrics.registry), media_type=CONTENT_TYPE_LATEST)


@router.get("/about")
def about(service: Served) -> dict[str, Any]:
    """The models, their languages, the formats of export and the limits."""
    main = service.loaded.main()
    return {
        "model": public_name(main.name),
        "live_model": public_name(service.loaded.live().name),
        "languages": {tag: language_name(tag) for tag in main.languages},
        "formats": {name: format.title for name, format in FORMATS.items()},
        "limits": asdict(service.limits),
    }


@router.get("/", include_in_schema=False)
def home() -> Response:
    return home_page()


@router.get("/page/{name}", include_in_schema=False)
def file_of_page(name: str) -> Response:
    if response := page_file(name):
        return response
    raise HTTPException(404)


@router.post("/session", include_in_schema=False)
async def sign_in(request: Request, service: Served) -> Response:
    """A browser cannot add a header to a WebSocket or a link, so the page's key becomes a cookie."""
    response = RedirectResponse("/", 303)
    if key := service.settings.api_key:
        async with request.form(max_files=0) as form:
            if not is_same(str(form.get("key", "")).strip(), key):
                return sign_in_page("That is not this server's key.")
        secure = request.headers.get("origin", "").startswith("https:")
        response.set_cookie(*session_cookie(key), httponly=True, samesite="strict", secure=secure)
    return response
