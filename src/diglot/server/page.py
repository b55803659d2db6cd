"""The page's own files. It shares its view of a transcript with the HTML report."""

from importlib.resources import files
from string import Template

from starlette.responses import HTMLResponse, Response

from diglot.formats import report

_SCRIPTS = (
    "client.js",
    "microphone.js",
    "learning.js",
    "home.js",
    "arriving.js",
    "form.js",
    "editor.js",
    "app.js",
)


def home_page() -> Response:
    return HTMLResponse(_asset("index.html"))


def sign_in_page(problem: str = "") -> Response:
    page = Template(_asset("sign-in.html")).substitute(problem=problem)
    return HTMLResponse(page, 401, {"WWW-Authenticate": "Bearer"})


def page_file(name: str) -> Response | None:
    match name:
        case "script.js":
            return Response(
                "\n".join([report.script(), *map(_asset, _SCRIPTS)]), media_type="text/javascript"
            )
        case "capture.js":
            return Response(_asset(name), media_type="text/javascript")
        case "style.css":
            return Response(report.style() + _asset("page.css"), media_type="text/css")
    return None


def _asset(name: str) -> str:
    return files(__package__).joinpath("assets", name).read_text(encoding="utf-8")
