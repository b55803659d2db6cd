"""`diglot evaluate`"""

import json
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Annotated

import typer

from diglot.formats import FORMATS, read_text, read_transcript
from diglot.transcript import Transcript


class Layout(StrEnum):
    TABLE = "table"
    JSON = "json"


def evaluate(
    reference: Annotated[
        Path, typer.Argument(metavar="REFERENCE", help="What was said: a file, or a folder of files.")
    ],
    transcript: Annotated[
        Path,
        typer.Argument(
            metavar="TRANSCRIPT", help="What to score: a file, or a folder with the same file names."
        ),
    ],
    against: Annotated[
        Path | None,
        typer.Option(metavar="OTHER", help="Another system's transcript or folder, to compare with."),
    ] = None,
    format: Annotated[
        Layout, typer.Option(case_sensitive=False, help="How to print the result.")
    ] = Layout.TABLE,
    ignore_accents: Annotated[bool, typer.Option("--ignore-accents", help="Take é for e.")] = False,
    collar: Annotated[
        float, typer.Option(metavar="SECONDS", help="Time not judged on each side of a reference boundary.")
    ] = 0.25,
    skip_overlap: Annotated[
        bool, typer.Option("--skip-overlap", help="Leave simultaneous speech out of the diarisation error.")
    ] = False,
    seed: Annotated[int, typer.Option(metavar="N", help="Seed of the resampling.")] = 0,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of text inputs.")] = "utf-8",
) -> None:
    """Score words, characters, languages and speakers against a reference."""
    from diglot.evaluation import Options, as_data, as_text, evaluate_all, from_plain_text, pair_files

    @cache
    def read(path: Path) -> Transcript:
        if path.suffix.lower() == ".txt":
            return from_plain_text(read_text(path, encoding), str(path))
        return read_transcript(path, encoding=encoding)

    options = Options(ignore_accents=ignore_accents, collar_s=collar, skip_overlap=skip_overlap, seed=seed)
    suffixes = {entry.extension.lower() for entry in FORMATS.values() if entry.readable}
    systems = [pair_files(reference, path, suffixes) for path in (transcript, against) if path]
    results = [
        evaluate_all({name: (read(truth), read(said)) for name, (truth, said) in pairs.items()}, options)
        for pairs in systems
    ]
    typer.echo(json.dumps(as_data(*results), indent=2) if format is Layout.JSON else as_text(*results))
