"""`diglot convert`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from diglot.cli.output import (
    DestinationArgument,
    FormatOption,
    choose_format,
    emit,
    with_write_options,
)
from diglot.files import prepare_destination
from diglot.formats import WriteOptions, read_transcript


@with_write_options
def convert(
    source: Annotated[
        Path, typer.Argument(metavar="INPUT", help="A transcript, subtitle or annotation file.")
    ],
    destination: DestinationArgument = None,
    format: FormatOption = None,
    source_format: Annotated[
        str | None,
        typer.Option("--from", metavar="FORMAT", help="The input's format, if its extension misleads."),
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of a text input.")] = "utf-8",
    tier: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="An ELAN or Praat tier that holds speech; may be repeated."),
    ] = None,
    audio: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="The recording, for formats that play, link or name it."),
    ] = None,
    *,
    write_options: WriteOptions,
) -> None:
    """Convert a transcript to another format."""
    if destination == Path("-"):
        destination = None
    chosen = choose_format(format, destination, default="json")
    prepare_destination(destination, inputs=(source, audio))
    transcript = read_transcript(source, source_format, encoding=encoding, tiers=tier or ())
    if not transcript.segments:
        write_options.warn(f"{source}: holds no speech")
    emit(transcript, chosen, destination, replace(write_options, audio=audio, name=source.stem))
