"""A task that needs no model, and recordings whose names tell it what to do."""

import os
import signal
import wave
from contextlib import nullcontext
from dataclasses import dataclass
from pathlib import Path

from diglot.archive import Findings, Job, ModelChoice
from diglot.archive.tasks import Result
from diglot.audio import AudioOptions, open_audio
from diglot.errors import OptionError
from diglot.whisper.checkpoint import find_checkpoint

TINY = ModelChoice("tiny")


@dataclass(frozen=True)
class Measure:
    """Writes each recording's size and the process that saw it. It takes 1 s as Galician, 3 s as Spanish."""

    label: str = ""
    extension = ".txt"
    audio = AudioOptions()
    final_pass = None

    def checkpoint(self, models):
        return find_checkpoint(models.name)

    def start(self, models):
        return nullcontext(self._run)

    def may_replace(self, old):
        return True

    def turns_in(self, result):
        return None

    def _run(self, call):
        path = Path(call.source)
        open_audio(path).close()
        if path.stem == "poison" or (path.stem == "unlucky" and _first_time(path)):
            os.kill(os.getpid(), signal.SIGKILL)
        if path.stem == "bug":
            raise KeyError("oops")
        if path.stem == "fatal":
            raise OptionError("a bad setting")
        findings = Findings(
            5.0, {"gl": 1.0, "es": 3.0}, turns=[["=" + path.stem]] if call.with_turns else None
        )
        return Result(f"{path.stat().st_size} {os.getpid()} {call.together}{self.label}".encode(), findings)


def _first_time(path):
    mark = path.with_suffix(".seen")
    first = not mark.exists()
    mark.touch()
    return first


def record(path, samples=1600):
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, 16000, 0, "NONE", ""))
        file.writeframes(bytes(2 * samples))
    return path


def tree(folder, *names):
    for name in names:
        record(folder / f"{name}.wav")
    return folder


def job(output=None, task=None, **settings):
    return Job(task or Measure(), **{"models": TINY, "workers": 1, **settings}, output=output)


def results(folder):
    """What a user sees there."""
    files = (path for path in folder.rglob("*") if path.is_file() and ".diglot" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_text() for path in sorted(files)}
