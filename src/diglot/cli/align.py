"""`diglot align`"""

from pathlib import Path
from typing import Annotated

import typer

from diglot.cli.console import report_warning
from diglot.cli.listening import Listening, progress_bar, with_listening
from diglot.cli.output import (
    DestinationArgument,
    FormatOption,
    check_options,
    choose_format,
    emit,
    with_write_options,
)
from diglot.files import prepare_destination
from diglot.formats import WriteOptions

_LISTED_MISMATCHES = 20


@with_write_options
@with_listening
def align(
    audio: Annotated[Path, typer.Argument(metavar="AUDIO", help="The recording, or - for standard input.")],
    text: Annotated[
        Path, typer.Argument(metavar="TEXT", help="A script as .txt, or a transcript in any format.")
    ],
    destination: DestinationArgument = None,
    format: FormatOption = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of the text.")] = "utf-8",
    *,
    listening: Listening,
    write_options: WriteOptions,
) -> None:
    """Give times to a script or a transcript, and flag what the audio does not say."""
    from diglot import alignment
    from diglot.audio.timeline import format_time

    if destination == Path("-"):
        destination = None
    chosen, script = choose_format(format, destination, default="json"), alignment.read_script(text, encoding)
    check_options(chosen, write_options)
    prepare_destination(destination, inputs=(audio, text))
    source, transcriber = listening.source(audio), listening.transcriber
    with progress_bar(audio.name) as progress:
        aligned = alignment.align(source, script, transcriber, listening.options, progress)
    emit(aligned, chosen, destination, write_options)
    for warning in aligned.warnings:
        report_warning(warning)
    flagged = [segment for segment in aligned.segments if segment.mismatch]
    for segment in flagged[:_LISTED_MISMATCHES]:
        report_warning(
            f"{text}: does not match the audio at {format_time(segment.start)}: {segment.text[:60]!r}"
        )
    if len(flagged) > _LISTED_MISMATCHES:
        report_warning(f"{text}: {len(flagged)} of {len(aligned.segments)} segments do not match in all")
