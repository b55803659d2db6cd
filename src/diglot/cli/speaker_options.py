"""The options about speakers that the listening commands share."""

from pathlib import Path
from typing import Annotated

import typer

from diglot.cli.sharing import shared_options
from diglot.speakers.options import Learner, SpeakerOptions


def _speaker_options(
    speaker_count: Annotated[
        int | None,
        typer.Option("--speakers", metavar="N", help="How many people speak.  [default: find out]"),
    ] = None,
    no_speakers: Annotated[bool, typer.Option("--no-speakers", help="Do not label who speaks.")] = False,
    speaker_model: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="An ONNX speaker model, to tell speakers apart in place of diglot's."
        ),
    ] = None,
    second_pass: Annotated[
        bool,
        typer.Option(
            "--second-pass",
            help="Learn each speaker's sure turns and redo their unsure ones. Slow; needs diglot[adapt].",
        ),
    ] = False,
) -> SpeakerOptions:
    return SpeakerOptions(not no_speakers, speaker_count, speaker_model, _learner() if second_pass else None)


def _learner() -> Learner:
    from diglot.adaptation.voices import SecondPass

    return SecondPass()


with_speaker_options = shared_options("speakers", _speaker_options)
