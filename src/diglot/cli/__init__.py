"""The `diglot` command. Subcommands import the library only when they run, so that `--help` is quick."""

import sys

import typer

from diglot.cli.console import report_error
from diglot.errors import DiglotError

app = typer.Typer(
    help="Transcribe recordings in which people switch language.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)


@app.callback()
def _root() -> None:
    pass


def main() -> None:
    try:
        app()
    except (DiglotError, OSError) as error:
        report_error(error)
        sys.exit(1)
