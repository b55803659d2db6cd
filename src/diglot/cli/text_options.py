"""The options about text that the listening commands share."""

from pathlib import Path
from typing import Annotated

import typer

from diglot.cli.sharing import shared_options
from diglot.errors import DataError
from diglot.text.options import MIXTURES, TextOptions


def _text_options(
    keywords: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Names and terms to listen for, one on each line.")
    ] = None,
    prompt: Annotated[
        str,
        typer.Option(
            metavar="TEXT", show_default=False, help="Text that Whisper takes to precede the speech."
        ),
    ] = "",
    temperature: Annotated[
        float, typer.Option(metavar="T", help="Above 0, sample the words in place of searching.")
    ] = 0.0,
    mixture: Annotated[
        str,
        typer.Option(metavar="WAY", help=f"How to choose among the profile's text: {', '.join(MIXTURES)}."),
    ] = MIXTURES[0],
    blocks: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A transcript or a table that gives the topics and their times."),
    ] = None,
    text_weight: Annotated[
        float | None,
        typer.Option(
            metavar="W", help="Of the profile's text, as 0.3; 0 ignores it.  [default: by how well it fits]"
        ),
    ] = None,
    stories: Annotated[
        bool, typer.Option(help="Decode unsure turns again, with text retrieved for their story.")
    ] = True,
) -> TextOptions:
    from diglot.formats import read_transcript
    from diglot.formats.keywords import read_keywords

    given = read_transcript(blocks) if blocks else None
    if given and not (
        any(each.topic for each in given.sections) or any(each.topic or each.style for each in given.segments)
    ):
        raise DataError(f"{blocks}: names no topic or style; a table needs the columns start, end and topic")
    terms = read_keywords(keywords) if keywords else ()
    return TextOptions(terms, prompt, temperature, mixture.strip().lower(), given, text_weight, stories)


with_text_options = shared_options("text", _text_options)
