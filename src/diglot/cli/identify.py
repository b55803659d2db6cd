"""`diglot identify`"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.console import report_error, report_warning
from diglot.cli.evaluate import Layout
from diglot.cli.listening import Languages, Profile, announce_downloads, progress_bar, with_audio_options
from diglot.cli.profiles import LayoutOption, ModelOption
from diglot.errors import OptionError

if TYPE_CHECKING:
    from diglot import AudioOptions, Identification


@with_audio_options
def identify(
    audio: Annotated[
        list[Path],
        typer.Argument(
            metavar="AUDIO...",
            readable=False,
            help="Audio or video files, folders of them, or - for standard input.",
        ),
    ],
    languages: Languages = "",
    model: ModelOption = None,
    profile: Profile = None,
    format: LayoutOption = Layout.TABLE,
    target: Annotated[
        str | None, typer.Option(metavar="LANGUAGE", help="Also say whether each is in this language.")
    ] = None,
    false_alarm_rate: Annotated[
        float, typer.Option(metavar="SHARE", help="The share of the others that may pass for the target.")
    ] = 0.01,
    timeline: Annotated[
        bool,
        typer.Option(help="Follow the languages through each file, or hear only its first 40 s of speech."),
    ] = True,
    online: Annotated[
        bool, typer.Option("--online", help="Learn from the recordings, and judge them all again at the end.")
    ] = False,
    save: Annotated[bool, typer.Option("--save", help="Keep in the profile what --online learned.")] = False,
    *,
    audio_options: "AudioOptions",
) -> None:
    """Say which language each recording is in, and whether to believe it."""
    from diglot import Identifier, IdentifyOptions
    from diglot.audio import find_recordings
    from diglot.pipeline.models import Models

    if save and not (online and profile):
        raise OptionError("--save needs --online, and a --profile to save in")
    options = IdentifyOptions(languages, audio_options, online, target, false_alarm_rate, timeline)
    failures = list[Exception]()

    def failed(error: Exception) -> None:
        report_error(error)
        failures.append(error)

    paths = [found.path for found in find_recordings(audio, audio_options, on_error=failed)]
    announce_downloads()
    models = Models.for_adapting(profile, model) if save and profile else Models(model, profile)
    stream = Identifier(models).stream(options)
    with progress_bar("identify") as progress:
        sources = [sys.stdin.buffer if path == Path("-") else path for path in paths]
        for number, found in enumerate(stream.identify_all(sources, failed), 1):
            progress(number + len(failures), len(paths))
            if not online:
                _print(found, format, options.target)
    for found in stream.final():
        _print(found, format, options.target)
    if save and profile:
        print(f"Saved {stream.save(profile)} pieces; `diglot profile undo` takes that back.", file=sys.stderr)
    if failures:
        raise typer.Exit(1)


def _print(found: "Identification", format: Layout, target: str | None) -> None:
    for warning in found.warnings:
        report_warning(warning)
    line = json.dumps(found.as_data()) if format == Layout.JSON else _as_text(found, target)
    typer.echo(line.encode(errors="backslashreplace"))


def _as_text(found: "Identification", target: str | None) -> str:
    """Cells between tabs, the path first."""
    verdict = "accepted" if found.accepted else "not accepted" if found.speech else "no speech"
    cells = [found.path or "-", found.language or "-", f"{found.confidence:.3f}", verdict]
    if target:
        cells.append(target if found.detected else f"not {target}")
    if len(found.shares) > 1:
        cells.append(", ".join(f"{language} {share:.0%}" for language, share in found.shares.items()))
    return "\t".join(cells)
