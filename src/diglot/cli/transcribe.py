"""`diglot transcribe`"""

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.archives import Archiving, Recordings, exit_if_failed, print_result, run_job, with_archiving
from diglot.cli.listening import Listening, with_listening
from diglot.cli.live import Live, with_live
from diglot.cli.output import FormatOption, check_options, choose_format, with_write_options
from diglot.errors import OptionError
from diglot.formats import WriteOptions, read_transcript

if TYPE_CHECKING:
    from diglot.archive import Outcome


@with_write_options
@with_listening
@with_live
@with_archiving
def transcribe(
    audio: Recordings,
    format: FormatOption = None,
    turns: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Keep to the cuts, languages and speakers of this transcript."),
    ] = None,
    encoding: Annotated[
        str, typer.Option(metavar="NAME", help="The encoding of that file, or of a table.")
    ] = "utf-8",
    *,
    archiving: Archiving,
    live: Live,
    listening: Listening,
    write_options: WriteOptions,
) -> None:
    """Write down recordings, each turn in the language that was spoken."""
    from diglot.archive import Transcribe, find_inputs

    chosen, options = choose_format(format, None, default="txt"), listening.options
    check_options(chosen, write_options)
    folder = None if archiving.output_dir is None else Path(archiving.output_dir)
    if archiving.needs_job and (live.wanted or live.events):
        raise OptionError("live audio takes no --summary, --turns-table or --cluster, and no URL to write to")
    if not archiving.needs_job and live.handles(audio, listening, chosen, folder, write_options, turns):
        return
    inputs = find_inputs(audio, options.audio, encoding)
    if inputs.several and folder is None and chosen.name not in ("txt", "json"):
        raise OptionError(f"several recordings cannot share one {chosen.title} file; give --output-dir")
    if turns is not None:
        if inputs.several:
            raise OptionError("--turns describes one recording; transcribe the others in their own calls")
        options = replace(options, turns=read_transcript(turns, encoding=encoding))
    task = Transcribe(options, chosen.name, write_options)
    job = archiving.job(task, listening.model, listening.profile, listening.device, [turns] if turns else [])
    show = (
        print_result if not inputs.several else _print_line if chosen.name == "json" else _print_under_heading
    )
    exit_if_failed(run_job(job, inputs, show))


def _print_line(outcome: "Outcome", content: bytes) -> None:
    import msgspec

    typer.echo(msgspec.json.format(content, indent=-1))


def _print_under_heading(outcome: "Outcome", content: bytes) -> None:
    typer.echo(f"==> {outcome.location} <==\n".encode(errors="backslashreplace") + content)
