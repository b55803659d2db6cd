"""What the commands that listen to audio share: their options, the model and the progress bar."""

import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.profiles import DeviceOption, ModelOption
from diglot.cli.sharing import shared_options
from diglot.cli.speaker_options import with_speaker_options
from diglot.cli.text_options import with_text_options
from diglot.errors import OptionError
from diglot.speakers.options import SpeakerOptions
from diglot.text.options import TextOptions

if TYPE_CHECKING:
    from diglot import AudioOptions, Options, Transcriber
    from diglot.audio import AudioSource

Languages = Annotated[
    str,
    typer.Option(
        "--languages",
        "--language",
        "-l",
        metavar="LIST",
        show_default=False,
        help="The candidates, as gl,es or Galician,Spanish.  [default: find them]",
    ),
]
Profile = Annotated[
    Path | None, typer.Option(metavar="DIR", help="What `diglot adapt` has learned from your data.")
]
DecodeAs = Annotated[
    str,
    typer.Option(
        metavar="LIST",
        show_default=False,
        help="Which language writes an enrolled one, as fy=nl,rm=it.  [default: the closest]",
    ),
]


@dataclass
class Listening:
    model: str | None
    profile: Path | None
    device: str
    options: "Options"

    @cached_property
    def transcriber(self) -> "Transcriber":
        from diglot import Transcriber

        announce_downloads()
        return Transcriber(self.model, profile=self.profile, device=self.device)

    def source(self, path: Path) -> "AudioSource":
        """What to open for an argument. A bad file fails here, before a model is fetched for it."""
        from diglot.audio import open_audio

        if path == Path("-"):
            return sys.stdin.buffer
        readable_twice = os.path.isfile(path) or not os.path.exists(path)  # noqa: PTH110, PTH113 - never raise
        if readable_twice and "transcriber" not in vars(self):
            open_audio(path, self.options.audio).close()
        return path


def announce_downloads() -> None:
    """Call before a model is loaded. Only a terminal is told of the waits of a first run."""
    if sys.stderr.isatty():
        logging.basicConfig(format="%(message)s")
        logging.getLogger("diglot").setLevel(logging.INFO)
    else:
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")


def pairs(text: str) -> dict[str, str]:
    found = [item.partition("=") for item in text.split(",") if item.strip()]
    if not all(value.strip() for _, _, value in found):
        raise OptionError(f"{text!r} is not a list of pairs such as fy=nl,rm=it")
    return {name: value for name, _, value in found}


def _seconds(text: str) -> float:
    try:
        return sum(float(part) * 60**power for power, part in enumerate(reversed(text.split(":", 2))))
    except ValueError:
        raise OptionError(f"{text!r} is not a time; give seconds, MM:SS or HH:MM:SS") from None


def _audio_options(
    start: Annotated[
        str | None, typer.Option(metavar="TIME", help="Skip what comes before, in seconds or HH:MM:SS.")
    ] = None,
    end: Annotated[str | None, typer.Option(metavar="TIME", help="Skip what comes after.")] = None,
    track: Annotated[
        int | None,
        typer.Option("--track", "--audio-track", metavar="N", help="Which audio track, counted from 1."),
    ] = None,
    channel_names: Annotated[
        str | None, typer.Option(metavar="LIST", help="Who is on each channel, as agent,customer.")
    ] = None,
    raw_format: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="The encoding of audio with no header: mulaw, alaw, gsm, s16le..."),
    ] = None,
    sample_rate: Annotated[int | None, typer.Option(metavar="HZ", help="Its rate.  [default: 8000]")] = None,
    raw_channels: Annotated[int, typer.Option(metavar="N", help="Its number of channels.")] = 1,
) -> "AudioOptions":
    from diglot import AudioOptions

    return AudioOptions(
        start=_seconds(start or "0"),
        end=None if end is None else _seconds(end),
        track=track,
        channel_names=() if channel_names is None else tuple(channel_names.split(",")),
        raw_format=raw_format,
        sample_rate=sample_rate,
        raw_channels=raw_channels,
    )


with_audio_options = shared_options("audio_options", _audio_options)


@with_audio_options
@with_speaker_options
@with_text_options
def _listening(
    languages: Languages = "",
    model: ModelOption = None,
    profile: Profile = None,
    device: DeviceOption = "cpu",
    online: Annotated[
        bool, typer.Option("--online", help="Adapt the language models to each recording as it goes.")
    ] = False,
    decode_as: DecodeAs = "",
    beams: Annotated[
        int | None,
        typer.Option(
            metavar="N", help="Width of the search; 1 is fastest.  [default: 3 where it pays, else 1]"
        ),
    ] = None,
    *,
    text: TextOptions,
    speakers: SpeakerOptions,
    audio_options: "AudioOptions",
) -> Listening:
    from diglot import Options

    return Listening(
        model,
        profile,
        device,
        Options(
            languages,
            audio_options,
            beams,
            text=text,
            speakers=speakers,
            online=online,
            decode_as=pairs(decode_as),
        ),
    )


with_listening = shared_options("listening", _listening)


@contextmanager
def progress_bar(title: str) -> Iterator[Callable[[float, float | None], None]]:
    """On a terminal, a bar with the time left. Yields the function that moves it."""
    if not sys.stderr.isatty():
        yield lambda done, total: None
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
        "left",
    )
    bar = progress.Progress(
        *columns,
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
        refresh_per_second=2,
        speed_estimate_period=600,
    )
    with bar:
        task = bar.add_task(title, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total)
