"""The lines that the language benchmark sends clips through.

Profiles are fitted on `Line.random`, which has no room, no other voices, no overdrive and no dropouts.
"""

from functools import cache

import numpy as np
from scipy import signal

from benchmarks.shows import corpus, read_table, samples_of
from diglot.audio import SAMPLE_RATE
from diglot.audio.lines import Line

TALKERS = 6


def clean(samples, rng):
    return samples


def phone(samples, rng):
    return Line("gsm", snr_db=12).transmit(samples, rng)


def speakerphone(samples, rng):
    """A room that rings for 0.6 s, with as much echo as direct sound."""
    times = np.arange(int(0.6 * SAMPLE_RATE)) / SAMPLE_RATE
    echo = rng.normal(size=len(times)) * 10 ** (-3 * times / 0.6) * (times > 0.005)
    heard = samples + signal.fftconvolve(samples, echo / np.linalg.norm(echo))[: len(samples)]
    return Line("mulaw", snr_db=25).transmit(heard.astype(np.float32), rng)


def crowd(samples, rng):
    """Six other voices, backwards so that they speak no language, 8 dB down."""
    voices = _voices()
    starts = rng.integers(len(voices) - len(samples), size=TALKERS)
    babble = sum(voices[start : start + len(samples)] for start in starts)
    return Line("alaw").transmit(samples + babble * (samples.std() / babble.std() * 10 ** (-8 / 20)), rng)


def radio(samples, rng):
    """An overdriven microphone, a narrow band, and 5% of the 20 ms packets lost."""
    driven = 0.2 * np.tanh(samples / samples.std())
    arrived = np.repeat(rng.random(len(samples) // 320 + 1) > 0.05, 320)[: len(samples)]
    return Line("gsm", (500, 2600), snr_db=20, noise_slope=1).transmit(driven * arrived, rng)


UNSEEN = (speakerphone, crowd, radio)


@cache
def _voices():
    rows = [row for row in read_table(corpus() / "voices.tsv") if row["split"] == "train"][::3]
    return np.concatenate([samples_of(corpus() / row["path"]) for row in rows])[::-1]
