"""`diglot adapt text`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.console import report_warning
from diglot.cli.evaluate import Layout
from diglot.cli.listening import announce_downloads, progress_bar
from diglot.cli.lm import Encoding, as_table
from diglot.cli.profiles import LayoutOption, ModelOption, ProfileToAdapt
from diglot.cli.sharing import shared_options
from diglot.text.options import Recipe

if TYPE_CHECKING:
    from diglot.adaptation.text import TextReport


def _recipe(
    order: Annotated[
        int | None,
        typer.Option(metavar="N", help="Of the n-grams.  [default: 3; 4 for scripts without spaces]"),
    ] = None,
    smoothing: Annotated[
        str | None, typer.Option(metavar="NAME", help="kneser-ney or good-turing.  [default: kneser-ney]")
    ] = None,
    vocabulary_size: Annotated[
        int | None, typer.Option(metavar="N", help="Keep each mixture's N likeliest words.  [default: all]")
    ] = None,
    prune: Annotated[
        float | None, typer.Option(metavar="THRESHOLD", help="Of relative entropy.  [default: 2.5e-8]")
    ] = None,
) -> Recipe | None:
    if (order, smoothing, vocabulary_size, prune) == (None,) * 4:
        return None
    usual = Recipe()
    return Recipe(
        order,
        (smoothing or usual.smoothing).lower(),
        vocabulary_size,
        usual.prune if prune is None else prune,
    )


@shared_options("recipe", _recipe)
def adapt_text(
    files: Annotated[
        list[Path] | None,
        typer.Argument(metavar="FILE...", help="Plain text, subtitles, transcripts or ARPA models."),
    ] = None,
    language: Annotated[
        str,
        typer.Option(
            "--language",
            "--languages",
            "-l",
            metavar="LIST",
            show_default=False,
            help="Of the files, as gl, or gl,es if they mix two.  [default: what a transcript says]",
        ),
    ] = "",
    topic: Annotated[str | None, typer.Option(metavar="NAME", help="What they are about, as sports.")] = None,
    style: Annotated[str | None, typer.Option(metavar="NAME", help="planned or spontaneous.")] = None,
    *,
    profile: ProfileToAdapt,
    model: ModelOption = None,
    tune: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", help="Clips with the columns path and text, to choose the text's weight on."
        ),
    ] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Drop the profile's earlier text.")] = False,
    recipe: Recipe | None,
    encoding: Encoding = "utf-8",
    format: LayoutOption = Layout.TABLE,
) -> None:
    """Learn names, terms and topics from text. It needs no audio."""
    from diglot.adaptation import text

    announce_downloads()
    with progress_bar("text") as progress:
        report = text.adapt_text(
            files or [],
            profile,
            model=model,
            languages=language,
            topic=topic,
            style=style,
            tune_on=tune,
            recipe=recipe,
            forget=forget,
            encoding=encoding,
            progress=progress,
        )
    for warning in report.warnings:
        report_warning(warning)
    typer.echo(
        json.dumps(asdict(report), ensure_ascii=False) if format == Layout.JSON else _as_text(report, profile)
    )


def _as_text(report: "TextReport", profile: Path) -> str:
    names = [str(fit.condition or "universal") for fit in report.mixtures]
    figures = [
        [
            name,
            f"{fit.words:,}",
            _cell(fit.coverage, ".1%"),
            _cell(fit.perplexity),
            _cell(fit.universal_perplexity),
        ]
        for name, fit in zip(names, report.mixtures, strict=True)
    ]
    sources = dict.fromkeys(source for fit in report.mixtures for source in fit.weights)
    weights = [
        [source, *(_cell(fit.weights.get(source), ".3f") for fit in report.mixtures)] for source in sources
    ]
    headings = ["mixture", "words", "coverage", "perplexity", "with universal"][: 5 if len(names) > 1 else 4]
    parts = [as_table([["weight of source", *names], *weights]), as_table([headings, *figures])]
    for tuning in report.tunings:
        rows = [
            [f"{weight:g}{' (chosen)' * (weight == tuning.weight)}", f"{errors:.1%}"]
            for weight, errors in tuning.errors.items()
        ]
        parts.append(
            as_table([[f"weight for {tuning.language}", f"errors in {tuning.words:,} words"], *rows])
        )
    return "\n\n".join(
        [*parts, f"Saved in {profile}." if report.kept else f"{profile} has all this already."]
    )


def _cell(value: float | None, style: str = ",.1f") -> str:
    return "-" if value is None else format(value, style)
