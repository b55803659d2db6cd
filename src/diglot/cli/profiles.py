"""`diglot profile`, and the options of the commands that write one."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from diglot.cli.evaluate import Layout
from diglot.defaults import DEFAULT_MODEL

app = typer.Typer(
    help="Show what a profile holds, or undo a change.", no_args_is_help=True, rich_markup_mode=None
)

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The profile.")]
ProfileToAdapt = Annotated[
    Path, typer.Option("--profile", metavar="DIR", help="The profile to update, or to make.")
]
ModelOption = Annotated[
    str | None,
    typer.Option(
        "--model",
        "-m",
        metavar="MODEL",
        help="A Whisper checkpoint: a short name such as small, a hub id or a folder.  "
        f"[default: the profile's, or {DEFAULT_MODEL}]",
    ),
]
DeviceOption = Annotated[
    str, typer.Option("--device", metavar="NAME", help="cpu, or cuda or cuda:N for a GPU.")
]
LayoutOption = Annotated[
    Layout, typer.Option("--format", "-f", case_sensitive=False, help="How to print the result.")
]


@app.command()
def show(folder: Folder, format: LayoutOption = Layout.TABLE) -> None:
    """Check a profile, and list its model, what it has learned and its latest changes."""
    from diglot.profile import open_profile

    described = open_profile(folder).describe()
    typer.echo(json.dumps(described, ensure_ascii=False) if format == Layout.JSON else _outline(described))


@app.command()
def undo(folder: Folder) -> None:
    """Take back the latest change."""
    from diglot import profile

    typer.echo(f"Undone: {profile.undo(folder)}")


def _outline(described: dict[str, Any], indent: str = "") -> str:
    lines = []
    for name, value in described.items():
        label = f"{indent}{name.replace('_', ' ')}:"
        if isinstance(value, dict):
            lines += [label, _outline(value, indent + "  ")] if value else []
        elif isinstance(value, list) and any(" " in str(item) for item in value):
            lines += [label, *(f"{indent}  {item}" for item in value)]
        else:
            lines.append(f"{label} {', '.join(map(str, value)) if isinstance(value, list) else value}")
    return "\n".join(lines)
