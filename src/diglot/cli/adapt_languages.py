"""`diglot adapt languages`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.console import report_warning
from diglot.cli.evaluate import Layout
from diglot.cli.listening import DecodeAs, announce_downloads, pairs, progress_bar
from diglot.cli.profiles import DeviceOption, LayoutOption, ModelOption, ProfileToAdapt

if TYPE_CHECKING:
    from diglot.adaptation.languages import LanguagesReport


def adapt_languages(
    table: Annotated[
        Path,
        typer.Argument(
            metavar="TABLE",
            help="CSV or TSV with the columns path and language, and best also speaker; "
            "or a folder that holds a folder for each language.",
        ),
    ],
    profile: ProfileToAdapt,
    model: ModelOption = None,
    device: DeviceOption = "cpu",
    decode_as: DecodeAs = "",
    tokeniser: Annotated[
        list[str] | None,
        typer.Option(
            metavar="MODEL", help="A wav2vec 2.0 CTC model, as a hub id or a folder, to listen too."
        ),
    ] = None,
    encoding: Annotated[str, typer.Option(metavar="NAME", help="The encoding of the table.")] = "utf-8",
    format: LayoutOption = Layout.TABLE,
) -> None:
    """Learn a channel, or a language that Whisper lacks, from clips labelled with their language."""
    from diglot.adaptation import languages
    from diglot.pipeline.models import Models

    announce_downloads()
    with progress_bar(table.name) as progress:
        report = languages.adapt_languages(
            table,
            profile,
            model=Models.for_adapting(profile, model, device),
            decode_as=pairs(decode_as),
            tokenisers=tokeniser or (),
            encoding=encoding,
            progress=progress,
        )
    for warning in report.warnings:
        report_warning(warning)
    typer.echo(json.dumps(asdict(report)) if format == Layout.JSON else _as_text(report, profile))


def _as_text(report: "LanguagesReport", profile: Path) -> str:
    rows = {**dict(sorted(report.by_language.items())), "all": report.errors}
    width = max(len("Language"), *map(len, rows))
    lines = [f"{'Language':{width}}  Held back  Error before  Error after"]
    for tag, errors in rows.items():
        note = f"  enrolled, decoded as {report.decoded_as[tag]}" if tag in report.decoded_as else ""
        lines.append(f"{tag:{width}}  {errors.count:9}  {errors.before:12.1%}  {errors.after:11.1%}{note}")
    outcome = (
        f"Saved in {profile}."
        if report.kept
        else f"The new models are no better, so {profile} keeps the old."
    )
    return "\n".join([*lines, outcome])
