"""The `diglot` command. Subcommands import the library only when they run, so that `--help` is quick."""

import sys
from typing import Annotated

import typer

from diglot.cli import (
    adapt_languages,
    adapt_text,
    adapt_voices,
    align,
    convert,
    evaluate,
    identify,
    lm,
    profiles,
    serve,
    transcribe,
)
from diglot.cli.console import report_error
from diglot.errors import DiglotError

app = typer.Typer(
    help="Transcribe recordings in which people switch language.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


for command in (
    transcribe.transcribe,
    identify.identify,
    align.align,
    convert.convert,
    evaluate.evaluate,
    serve.serve,
):
    app.command()(command)
adapt = typer.Typer(help="Learn from your data, into a profile.", no_args_is_help=True, rich_markup_mode=None)
adapt.command("languages")(adapt_languages.adapt_languages)
adapt.command("text")(adapt_text.adapt_text)
adapt.command("voices")(adapt_voices.adapt_voices)
app.add_typer(adapt, name="adapt")
app.add_typer(profiles.app, name="profile")
app.add_typer(lm.app, name="lm")


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"diglot {version('diglot')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (DiglotError, OSError) as error:
        report_error(error)
        sys.exit(1)
