"""`diglot transcribe`"""

import os
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from diglot.cli.console import report_error, report_warning
from diglot.cli.listening import Listening, progress_bar, with_listening
from diglot.cli.output import (
    FormatOption,
    check_options,
    choose_format,
    emit,
    prepare_destination,
    with_write_options,
)
from diglot.errors import AudioError, FormatError, OptionError
from diglot.formats import Format, WriteOptions, read_transcript
from diglot.transcript import Transcript


@with_write_options
@with_listening
def transcribe(
    audio: Annotated[
        list[Path],
        typer.Argument(
            metavar="AUDIO...",
            readable=False,
            help="Audio or video files, folders of them, or - for standard input.",
        ),
    ],
    format: FormatOption = None,
    output_dir: Annotated[
        Path | None,
        typer.Option(
            "--output-dir",
            "-o",
            metavar="DIR",
            help="Write a file for each recording here.  [default: standard output]",
        ),
    ] = None,
    turns: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep to the cuts, languages and speakers of this transcript."),
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of that file.")] = "utf-8",
    *,
    listening: Listening,
    write_options: WriteOptions,
) -> None:
    """Write down recordings, each turn in the language that was spoken."""
    from diglot.audio import find_recordings

    chosen, failures = choose_format(format, None, default="txt"), list[Exception]()

    def failed(error: Exception) -> None:
        report_error(error)
        failures.append(error)

    check_options(chosen, write_options)
    recordings = find_recordings(audio, listening.options.audio, on_error=failed)
    several = len(recordings) > 1 or any(map(os.path.isdir, audio))
    if several and output_dir is None and chosen.name not in ("txt", "json"):
        raise OptionError(f"several recordings cannot share one {chosen.title} file; give --output-dir")
    if turns is not None:
        if several:
            raise OptionError("--turns describes one recording; transcribe the others in their own calls")
        listening.options = replace(listening.options, turns=read_transcript(turns, encoding=encoding))
    for number, (path, name) in enumerate(recordings, 1):
        stem = "stdin" if path == Path("-") else name
        destination = output_dir / f"{stem}{chosen.extension}" if output_dir else None
        try:
            prepare_destination(destination, inputs=(path, turns))
            transcript = _transcribe(
                listening, path, f"{number}/{len(recordings)} {path.name}" if several else path.name
            )
            if several and destination is None:
                _print_one_of_several(transcript, chosen, write_options)
            else:
                emit(transcript, chosen, destination, write_options)
        except BrokenPipeError:
            raise
        except (AudioError, FormatError, OSError) as error:
            failed(error)
    if failures:
        raise typer.Exit(1)


def _transcribe(listening: Listening, path: Path, title: str) -> Transcript:
    source, transcriber = listening.source(path), listening.transcriber
    with progress_bar(title) as progress:
        transcript = transcriber.transcribe(source, listening.options, progress).transcript()
    for warning in transcript.warnings:
        report_warning(warning)
    if not any(segment.text for segment in transcript.segments):
        report_warning(f"{path}: no speech found")
    return transcript


def _print_one_of_several(transcript: Transcript, format: Format, options: WriteOptions) -> None:
    """JSON takes one line for each recording; text gets a heading."""
    import msgspec

    from diglot.formats import render

    content = render(transcript, format, options)
    if format.name == "json":
        typer.echo(msgspec.json.format(content, indent=-1))
    else:
        typer.echo(f"==> {transcript.audio or '-'} <==\n".encode(errors="backslashreplace") + content)
