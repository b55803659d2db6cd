"""`diglot adapt voices`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.console import report_warning
from diglot.cli.evaluate import Layout
from diglot.cli.listening import announce_downloads, progress_bar
from diglot.cli.lm import Encoding
from diglot.cli.profiles import DeviceOption, LayoutOption, ModelOption, ProfileToAdapt

if TYPE_CHECKING:
    from diglot.adaptation.voices import Rung, Verdict, VoicesReport


def adapt_voices(
    data: Annotated[
        list[Path],
        typer.Argument(
            metavar="TABLE...",
            help="CSV or TSV with the column path and any of speaker, class, language, text and transcript; "
            "a folder that holds a folder for each speaker; or transcripts that lie beside their recordings.",
        ),
    ],
    profile: ProfileToAdapt,
    model: ModelOption = None,
    languages: Annotated[
        str,
        typer.Option(
            "--languages",
            "--language",
            "-l",
            metavar="LIST",
            show_default=False,
            help="The candidates for clips that name no language.  [default: find them]",
        ),
    ] = "",
    device: DeviceOption = "cpu",
    clean: Annotated[
        bool, typer.Option("--clean", help="Skip turns that are marked as spontaneous, noisy or by phone.")
    ] = False,
    enrol_only: Annotated[
        bool, typer.Option("--enrol-only", help="Only learn who is who. That is quick, and needs no torch.")
    ] = False,
    encoding: Encoding = "utf-8",
    format: LayoutOption = Layout.TABLE,
) -> None:
    """Enrol speakers, and adapt the model to their voices. Run it again to resume."""
    from diglot.adaptation import voices
    from diglot.pipeline.models import Models

    announce_downloads()
    with progress_bar("voices") as progress:
        report = voices.adapt_voices(
            data,
            profile,
            model=Models.for_adapting(profile, model, device),
            languages=languages,
            clean=clean,
            enrol_only=enrol_only,
            encoding=encoding,
            progress=progress,
        )
    for row in report.left_out:
        report_warning(f"{row.origin}: {row.reason}")
    typer.echo(
        json.dumps(asdict(report), ensure_ascii=False) if format == Layout.JSON else _as_text(report, profile)
    )


def _as_text(report: "VoicesReport", profile: Path) -> str:
    lines = [f"Enrolled {name}, from {seconds:.0f} s" for name, seconds in report.enrolled.items()]
    lines += [
        f"Class {name}, from {count} voice{'s' * (count > 1)}" for name, count in report.classes.items()
    ]
    for tried in report.sets:
        lines.append(f"Set: {tried.name}, from {tried.seconds / 60:.1f} min")
        lines += [*map(_rung, tried.rungs), *map(_verdict, tried.verdicts)]
    if report.before is not None and report.after is not None:
        lines.append(f"Word errors on held-back clips: {report.before:.1%} before, {report.after:.1%} after")
    return "\n".join(
        [*lines, f"Saved in {profile}." if report.kept else f"Nothing helped, so {profile} is as it was."]
    )


def _rung(rung: "Rung") -> str:
    if rung.loss_before is None:
        return f"  {rung.name}: not tried, too little speech"
    outcome = "kept" if rung.kept else "dropped"
    return f"  {rung.name}: loss {rung.loss_before:.3f} to {rung.loss_after:.3f}, {outcome}"


def _verdict(verdict: "Verdict") -> str:
    return (
        f"  for {'other' if verdict.strangers else 'its'} speakers in {verdict.language}: "
        f"loss {verdict.loss_before:.3f} to {verdict.loss_after:.3f}, "
        f"errors in {verdict.words} words {verdict.errors_before} to {verdict.errors_after}, "
        f"{'used' if verdict.kept else 'not used'}"
    )
