"""What the commands that take many recordings share: their options, and showing a job as it runs."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from diglot.cli.console import report_warning
from diglot.cli.listening import announce_downloads, progress_bar
from diglot.cli.sharing import shared_options

if TYPE_CHECKING:
    from diglot.archive import Inputs, Job, Outcome, Task

Recordings = Annotated[
    list[str],
    typer.Argument(
        metavar="AUDIO...",
        help="Audio or video files, folders of them, tables with a path column, or - for standard input.",
    ),
]
_LISTED_AGAIN = 20  # failures, at the end


@dataclass(frozen=True)
class Archiving:
    output_dir: Annotated[
        str | None,
        typer.Option(
            "--output-dir",
            "-o",
            metavar="DIR",
            help="Write a file for each recording here; a rerun skips those.  [default: standard output]",
        ),
    ] = None
    overwrite: Annotated[bool, typer.Option("--overwrite", help="Do again what an earlier run has done.")] = (
        False
    )
    summary: Annotated[
        str | None,
        typer.Option(metavar="CSV", help="Write a row for each recording: its languages and shares."),
    ] = None
    turns_table: Annotated[
        str | None, typer.Option(metavar="CSV", help="Write the turns of all recordings in one table.")
    ] = None
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="Processes.  [default: as many as cores and memory allow]")
    ] = None
    cluster: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run on this Ray cluster: HOST:PORT, or auto.")
    ] = None

    @property
    def needs_job(self) -> bool:
        """Whether it asks for more than a local file or standard output."""
        return bool(self.summary or self.turns_table or self.cluster or "://" in (self.output_dir or ""))

    def job(
        self, task: "Task", model: str | None, profile: Path | None, device: str, keep: Sequence[Path] = ()
    ) -> "Job":
        from diglot.archive import Job, ModelChoice

        models = ModelChoice(model, None if profile is None else str(profile), device=device)
        tables = self.summary, self.turns_table
        return Job(task, models, self.output_dir, *tables, self.overwrite, self.workers, self.cluster, keep)


with_archiving = shared_options("archiving", Archiving)


def run_job(job: "Job", inputs: "Inputs", show: Callable[["Outcome", bytes], None]) -> list["Outcome"]:
    """`show` prints a result that goes to no file."""
    terminal = sys.stderr if sys.stderr.isatty() else None

    def report(outcome: "Outcome") -> None:
        if outcome.error:
            print(f"error: {outcome.error}", file=sys.stderr)
        for warning in () if outcome.skipped else outcome.findings.warnings:
            report_warning(warning)
        if outcome.content is not None:
            if terminal:  # wipe the bar, which is drawn again below the result
                print("\r\x1b[2K", end="", file=terminal, flush=True)
            show(outcome, outcome.content)

    announce_downloads()
    count = len(inputs.recordings)
    with progress_bar(
        Path(inputs.recordings[0].location).name if count == 1 else f"{count:,} recordings"
    ) as bar:
        outcomes = job.run(inputs, report, bar)
    if inputs.several and (terminal or any(outcome.skipped for outcome in outcomes)):
        _tally(outcomes, repeat_failures=bool(terminal))
    return outcomes


def print_result(outcome: "Outcome", content: bytes) -> None:
    sys.stdout.buffer.write(content)
    sys.stdout.buffer.flush()


def exit_if_failed(outcomes: Sequence["Outcome"]) -> None:
    if any(outcome.error for outcome in outcomes):
        raise typer.Exit(1)


def _tally(outcomes: Sequence["Outcome"], repeat_failures: bool) -> None:
    causes = [outcome.error for outcome in outcomes if outcome.error]
    skipped = sum(outcome.skipped for outcome in outcomes)
    parts = [f"{len(outcomes) - skipped - len(causes):,} done"]
    parts += [f"{skipped:,} skipped as done before (--overwrite does them again)"] if skipped else []
    parts += [f"{len(causes):,} failed"] if causes else []
    again = causes[:_LISTED_AGAIN] if repeat_failures else []
    print(", ".join(parts), *again, sep="\n  ", file=sys.stderr)
