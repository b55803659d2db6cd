"""The figures of docs/archives.md.

python -m benchmarks.archive [overhead] [scale] [clips] [hours] [turbo]
"""

import os
import resource
import shutil
import time
from contextlib import nullcontext
from dataclasses import dataclass
from itertools import cycle, islice
from pathlib import Path

from benchmarks import loopback
from benchmarks.parts import run_parts
from benchmarks.shows import corpus, read_table
from diglot import Transcriber
from diglot.archive import Findings, Job, ModelChoice, Transcribe
from diglot.archive.tasks import Result
from diglot.audio import AudioOptions
from diglot.whisper.checkpoint import find_checkpoint

ARCHIVE_HOURS = 100_000


@dataclass(frozen=True)
class Nothing:
    """A task with no work in it, so that all the time is the job's. Its result is a clip's usual size."""

    extension = ".json"
    audio = AudioOptions()
    final_pass = None

    def checkpoint(self, models):
        return find_checkpoint(models.name)

    def start(self, models):
        return nullcontext(lambda call: Result(b" " * 2000, Findings(5.0, {"ca": 4.0})))

    def may_replace(self, old):
        return True

    def turns_in(self, result):
        return None


def copies(folder: Path, count: int) -> Path:
    """Copies of the test clips, spread over the languages, a hundred to a folder."""
    paths = [row["path"] for row in read_table(corpus() / "languages.tsv") if row["split"] == "test"]
    root = folder / f"{count}-clips"
    for number, path in enumerate(islice(cycle(paths[:: max(1, len(paths) // count)]), count)):
        (root / str(number // 100)).mkdir(parents=True, exist_ok=True)
        shutil.copy(corpus() / path, root / str(number // 100) / f"{number}.opus")
    return root


def timed(work):
    """Its result, its seconds, and the CPU seconds of this process and its children."""
    start, before = time.perf_counter(), sum(os.times()[:4])
    result = work()
    return result, time.perf_counter() - start, sum(os.times()[:4]) - before


def _per_file(title: str, job: Job, folder: Path) -> None:
    outcomes, seconds, cpu_s = timed(lambda: job.run(folder))
    assert not any(outcome.error for outcome in outcomes)
    each, cpu_each = (1000 * time_s / len(outcomes) for time_s in (seconds, cpu_s))
    print(f"{title}: {seconds:.1f} s, {each:.2f} ms a file ({cpu_each:.2f} ms of CPU here)", flush=True)


def _idle_job(output: Path, **settings) -> Job:
    from benchmarks.archive import Nothing  # by a name that workers can import too

    return Job(Nothing(), ModelChoice("tiny"), output, summary=output.with_suffix(".csv"), **settings)


def overhead(folder: Path) -> None:
    """A job with no work in it, over 5,000 clips"""
    given = copies(folder, 5000)
    _per_file("one process", _idle_job(folder / "1", workers=1), given)
    _per_file("rerun", _idle_job(folder / "1"), given)
    _per_file("two workers", _idle_job(folder / "2", workers=2), given)
    os.environ.update(loopback.ENVIRONMENT)
    with loopback.two_nodes() as address:
        _per_file("two Ray nodes", _idle_job(folder / "3", cluster=address), given)


def scale(folder: Path) -> None:
    """The same over 50,000"""
    given = copies(folder, 50_000)
    for title in ("50,000 clips", "rerun"):
        _per_file(title, _idle_job(folder / "many", workers=1), given)
    print(f"peak {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


def _report(title: str, audio_s: float, seconds: float, cpu_s: float) -> None:
    print(
        f"{title}: {audio_s:.0f} s of audio in {seconds:.1f} s and {cpu_s:.1f} s of CPU; "
        f"{ARCHIVE_HOURS:,} hours take {ARCHIVE_HOURS * cpu_s / audio_s:,.0f} core-hours",
        flush=True,
    )


def _transcribe(title: str, model: str, given, output: Path) -> None:
    outcomes, *times = timed(lambda: Job(Transcribe(), ModelChoice(model), output).run(given))
    _report(title, sum(outcome.findings.duration_s for outcome in outcomes), *times)
    print(f"  {sum(path.stat().st_size for path in output.rglob('*.json')) / 1e3:.0f} kB of JSON")


def clips(folder: Path) -> None:
    """Short clips with `small`"""
    given = copies(folder, 40)

    def one_by_one() -> float:
        transcriber = Transcriber("small")
        return sum(transcriber.transcribe(path).transcript().duration for path in given.rglob("*.opus"))

    _transcribe("40 clips, as a job", "small", given, folder / "out")
    _report("40 clips, one by one", *timed(one_by_one))


def hours(folder: Path) -> None:
    """The shows with `small`"""
    _transcribe("the shows, small", "small", corpus() / "shows", folder / "small")


def turbo(folder: Path) -> None:
    """The news with the default model"""
    _transcribe("the news, turbo", "large-v3-turbo", corpus() / "shows/news-ca-es.opus", folder / "turbo")


if __name__ == "__main__":
    run_parts(__doc__, [overhead, scale, clips, hours, turbo])
