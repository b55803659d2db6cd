"""Speech for tests: the README's example, synthesised sentences, and the command run as users run it."""

import io
import os
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.shows import samples_of
from diglot.audio import SAMPLE_RATE

ROOT = Path(__file__).parent.parent
EXAMPLE = ROOT / "examples" / "two-languages.opus"
DIGLOT = Path(sys.executable).with_name("diglot")

WEATHER = "The weather will be cold and windy in the north tomorrow."
MUSEUM = "Our museum is open every day of the week."
SCHOOL = "Los niños van a la escuela todos los días por la mañana."


@cache
def say(text, voice="en-us"):
    """The text spoken by eSpeak, with no silence at its ends."""
    wav = subprocess.run(
        ["espeak-ng", "-v", voice, "-s", "150", "--stdout", text], capture_output=True, check=True
    )
    samples = samples_of(io.BytesIO(wav.stdout))
    loud = np.flatnonzero(np.abs(samples) > 0.01)
    return samples[loud[0] : loud[-1]]


def silence(seconds):
    return np.zeros(round(seconds * SAMPLE_RATE), np.float32)


def diglot(*arguments, stdin=b"", env=None, **options):
    command = [DIGLOT, *map(str, arguments)]
    result = subprocess.run(
        command, input=stdin, capture_output=True, env=os.environ | (env or {}), **options
    )
    result.stdout, result.stderr = result.stdout.decode(), result.stderr.decode()
    return result
