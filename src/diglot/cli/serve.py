"""`diglot serve`"""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer

from diglot.cli.listening import announce_downloads
from diglot.cli.profiles import DeviceOption, ModelOption
from diglot.cli.sharing import shared_options
from diglot.errors import OptionError
from diglot.server.settings import Limits, Settings

_USUAL = Limits()


def _limit(metavar: str, meaning: str) -> Any:
    return typer.Option(metavar=metavar, help=f"Limit: {meaning}.")


def _limits(
    max_upload_mb: Annotated[float, _limit("MB", "the size of an upload")] = _USUAL.upload_mb,
    max_duration: Annotated[float, _limit("SECONDS", "the length of an upload")] = _USUAL.duration_s,
    max_stream_duration: Annotated[float, _limit("SECONDS", "the length of a stream")] = _USUAL.stream_s,
    max_requests: Annotated[int, _limit("N", "requests under way or waiting")] = _USUAL.requests,
    max_streams: Annotated[int, _limit("N", "live streams at once")] = _USUAL.streams,
    max_jobs: Annotated[int, _limit("N", "unfinished jobs of the page")] = _USUAL.jobs,
    max_idle: Annotated[float, _limit("SECONDS", "a pause in an upload or a stream")] = _USUAL.idle_s,
) -> Limits:
    return Limits(
        max_upload_mb, max_duration, max_stream_duration, max_requests, max_streams, max_jobs, max_idle
    )


@shared_options("limits", _limits)
def serve(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Where to listen. Any but loopback needs an API key.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    model: ModelOption = None,
    live_model: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="For live audio.  [default: small, or --model if that is no larger]"
        ),
    ] = None,
    profile: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="The profile to use, and to teach.  [default: one in --data-dir]"),
    ] = None,
    device: DeviceOption = "cpu",
    data_dir: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR",
            envvar="DIGLOT_DATA",
            help="For the page's jobs.  [default: in the user's data folder]",
        ),
    ] = None,
    api_key: Annotated[
        str | None,
        typer.Option(metavar="KEY", envvar="DIGLOT_API_KEY", help="Require this key. Prefer the variable."),
    ] = None,
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME[:PORT]", help="A name by which a proxy serves it. Needs an API key."),
    ] = None,
    *,
    limits: Limits,
) -> None:
    """Serve an OpenAI-compatible API, live captions, and a page for corrections."""
    from platformdirs import user_data_path

    folder, names = data_dir or user_data_path("diglot") / "server", tuple(map(str.lower, allow_host or ()))
    settings = Settings(folder, host, port, api_key, names, model, live_model, profile, device, limits)
    announce_downloads()
    try:
        from diglot.server import running
    except ModuleNotFoundError as error:
        raise OptionError(f"the server needs {error.name}: pip install 'diglot[server]'") from error
    handler = logging.StreamHandler()
    handler.addFilter(
        lambda record: record.name.startswith(("diglot", "uvicorn"))
    )  # others quote their input
    logging.basicConfig(
        format="%(asctime)s %(message)s", datefmt="%Y-%m-%d %H:%M:%S", handlers=[handler], force=True
    )
    logging.getLogger("diglot").setLevel(logging.INFO)
    running.serve(settings)
