"""`diglot transcribe -` on sound that is still arriving."""

import io
import json
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.console import report_warning
from diglot.cli.listening import Listening
from diglot.cli.sharing import shared_options
from diglot.errors import OptionError
from diglot.files import prepare_destination, write_atomically
from diglot.formats import Format, WriteOptions

if TYPE_CHECKING:
    from diglot.audio import AudioOptions
    from diglot.audio.pipes import Pipe
    from diglot.pipeline.events import Event
    from diglot.pipeline.live import LiveStream

_CLEAR_LINE = "\r\x1b[K"


@dataclass(frozen=True)
class Live:
    wanted: bool | None
    events: bool

    def handles(
        self,
        audio: Sequence[str | Path],
        listening: Listening,
        format: Format,
        output_dir: Path | None,
        options: WriteOptions,
        turns: Path | None,
    ) -> bool:
        """Transcribe standard input if it is live. If not, it is left as if it had not been read."""
        from diglot.audio.arriving import is_whole
        from diglot.audio.pipes import Pipe

        demanded = self.wanted or self.events
        if (
            list(map(str, audio)) != ["-"]
            or turns
            or not is_whole(listening.options.audio)
            or self.wanted is False
        ):
            if demanded:
                raise OptionError(
                    "live audio is - alone, with no --start, --end, --track, --turns or --no-live"
                )
            return False
        if not demanded and sys.stdin.buffer.seekable():
            return False
        pipe = Pipe(sys.stdin.fileno(), "<stdin>")
        plain = pipe.plain_samples(listening.options.audio)
        if plain is None and demanded:
            raise OptionError("live audio is WAV, or PCM or G.711 named as in --raw-format mulaw")
        if plain is None or not (demanded or pipe.is_live(plain[1])):
            sys.stdin = io.TextIOWrapper(io.BufferedReader(pipe))
            return False
        destination = output_dir / f"stdin{format.extension}" if output_dir else None
        prepare_destination(destination, inputs=())
        with _listen(listening, pipe, *plain, self.events or sys.stderr.isatty()) as stream:
            _write(stream, self.events, format, destination, options)
        return True


def _live(
    live: Annotated[
        bool | None,
        typer.Option(
            "--live/--no-live",
            show_default=False,
            help="Write down standard input as it arrives.  [default: if it arrives in real time]",
        ),
    ] = None,
    events: Annotated[
        bool,
        typer.Option("--events", help="Live: print each provisional and final result as a line of JSON."),
    ] = False,
) -> Live:
    return Live(live, events)


with_live = shared_options("live", _live)


@contextmanager
def _listen(
    listening: Listening, pipe: "Pipe", skip: int, audio: "AudioOptions", provisional: bool
) -> Iterator["LiveStream"]:
    from diglot.pipeline.live import LIVE_MODEL, LiveStream

    if listening.model is None and listening.profile is None:
        listening.model = LIVE_MODEL
    options = replace(listening.options, audio=audio, online=True)
    with LiveStream(listening.transcriber, options, provisional=provisional) as stream:

        def finish(number: int, frame: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            pipe.stop()

        for number in (signal.SIGINT, signal.SIGTERM):  # how a recording ends; a second Ctrl-C does not wait
            signal.signal(number, finish)
        stream.follow(pipe.pieces(skip))
        yield stream


def _write(
    stream: "LiveStream", events: bool, format: Format, destination: Path | None, options: WriteOptions
) -> None:
    from diglot.formats.growing import GrowingFile
    from diglot.pipeline.events import Final, as_data

    file, kept = GrowingFile(format, options), bytearray()
    put = kept.extend if destination else _print
    for event in stream:
        if events:
            _print(json.dumps(as_data(event), ensure_ascii=False).encode() + b"\n")
        else:
            _show(event)
        if isinstance(event, Final) and (destination or not events):
            put(file.add(event.segment))
    if destination or not events:
        put(file.finish(stream.about()))
    if destination:
        write_atomically(destination, bytes(kept))


def _print(content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def _show(event: "Event") -> None:
    """On a terminal, provisional text keeps to the last line."""
    from rich.cells import set_cell_size

    from diglot.pipeline.events import Behind, Provisional

    if sys.stderr.isatty():
        line = f"[{event.language}] {event.text}" if isinstance(event, Provisional) and event.text else ""
        width = shutil.get_terminal_size().columns - 1
        line = set_cell_size(line[-width:], width).rstrip()
        print(_CLEAR_LINE + typer.style(line, dim=True), end="", file=sys.stderr, flush=True)
    if isinstance(event, Behind) and event.seconds:
        report_warning(f"{event.seconds:.0f} s behind the sound; none of it is dropped")
