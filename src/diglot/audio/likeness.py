"""Evidence, frame by frame, on whether one channel only repeats another.

Spectra are compared by magnitude, which survives inversion, codecs and rooms. Two voices fill
different harmonics, so their spectra match poorly however alike the speakers are. The thresholds
were set on real speech mixed as calls, meetings and broadcasts, like the scenes in the tests.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diglot.audio.blocks import SAMPLE_RATE, Samples
from diglot.audio.curves import delayed, ramp, running_max, running_mean

HOP = SAMPLE_RATE // 50
_WINDOW = np.hanning(2 * HOP).astype(np.float32)
_BINS = slice(6, 144)  # 150 to 3600 Hz, which a phone line carries
_TILT = np.sqrt(np.arange(_BINS.start, _BINS.stop, dtype=np.float32))  # or pitch alone would decide
_TINY = 1e-18
_LONGEST_ECHO = 35  # frames
_ALIKE = 0.42  # squared cosine: above most pairs of voices, below one voice heard in two corners of a room


@dataclass(frozen=True, slots=True)
class Spectra:
    """One channel in frames of 20 ms. The first three are [frames, bins] with rows of unit length."""

    shape: Samples
    foreground: Samples  # what rises above the steady background
    ringing: Samples  # the foreground as a room would smear it
    level_db: Samples
    activity: Samples  # 0 for steady noise, 1 for sound well above it

    @classmethod
    def of(cls, samples: Samples) -> Self:
        padded = np.pad(samples, (HOP // 2, HOP // 2 + -len(samples) % HOP))
        frames = sliding_window_view(padded, len(_WINDOW))[::HOP]
        magnitude = np.abs(np.fft.rfft(frames * _WINDOW)[:, _BINS]) * _TILT
        sounding = magnitude[magnitude.any(axis=1)] if magnitude.any() else magnitude  # zeros hide the hiss
        background = 2 * np.quantile(sounding[::3], 0.2, axis=0, method="lower")
        excess = np.maximum(magnitude - background, 0)
        ringing = excess + sum(0.7**lag * delayed(excess, lag) for lag in range(1, 6))
        return cls(
            shape=_unit(magnitude),
            foreground=_unit(excess**0.75),
            ringing=_unit(ringing**0.75),
            level_db=_decibels(magnitude),
            activity=ramp(_decibels(excess) - _decibels(background[None]), -5, 3),
        )


def repetition(first: Spectra, second: Spectra) -> tuple[Samples, Samples]:
    """Scores that `second` is a lesser copy of `first`, and the reverse.

    1 is a sure yes and 0 is no evidence. Signs of a channel's own sound count down to -6, since
    losing a word is worse than letting a faint echo through.
    """
    lags = _likely_lags(first, second)
    second_copies, second_leads = _best_explanation(second, first, lags)
    first_copies, first_leads = _best_explanation(first, second, [-lag for lag in lags])
    # At equal levels the direction means nothing, and chance must not move the sound between lanes.
    even = ramp(np.abs(running_max(first.level_db, 5) - running_max(second.level_db, 5)), 10, 4)
    even *= ramp(np.maximum(first_leads, second_leads), 0.5, 0)
    either: Samples = np.mean([first_copies, second_copies], axis=0)
    second_score: Samples = second_copies + even * (either - second_copies) - second_leads
    first_score: Samples = first_copies + even * (either - first_copies) - first_leads
    return second_score, first_score


def loudness(first: Spectra, second: Spectra) -> Samples:
    """0 where both channels pause, up to 1 where either is about as loud as it gets nearby."""
    level_db = np.maximum(first.level_db, second.level_db)
    prominence = ramp(level_db - running_max(level_db, 50), -30, -5)
    return running_mean(prominence * np.maximum(first.activity, second.activity), 4)


def _best_explanation(copy: Spectra, source: Spectra, lags: list[int]) -> tuple[Samples, Samples]:
    explanations = np.array([_explain(copy, source, lag) for lag in lags])
    best = np.argmax(explanations[:, 0] - explanations[:, 1], axis=0)
    copies, leads = explanations[best, :, np.arange(len(best))].T
    return copies, leads


def _explain(copy: Spectra, source: Spectra, lag: int) -> tuple[Samples, Samples]:
    """How well `source`, `lag` frames earlier, accounts for `copy`; and how clearly `copy` is the louder."""
    louder_db = copy.level_db - running_max(delayed(source.level_db, lag), 2)
    # A level well above the usual leakage suggests a second talker, so the match must then be closer.
    unexpected = ramp(louder_db - _leakage_db(copy, source, lag), 5, 13)
    likeness = np.maximum(
        _match(copy.foreground, source.foreground, lag), _match(copy.foreground, source.ringing, lag)
    )
    margin = likeness - (_ALIKE + 0.3 * unexpected)
    identical = ramp(_match(copy.shape, source.shape, lag), 0.85, 0.95)  # counts for steady sounds too
    louder = ramp(louder_db + 5 * unexpected, 5, 11)
    alike = np.maximum(copy.activity * ramp(margin, 0, 0.25), identical)
    unlike = copy.activity * ramp(margin, 0, -0.25) * (1 + 5 * unexpected) * (1 - identical)
    unlike *= _is_foreground(copy.level_db, alike * (1 - louder))
    stays_silent = delayed(source.activity, lag) * (1 - copy.activity)
    return alike - unlike - 0.05 * stays_silent, 1.5 * louder * np.maximum(copy.activity, identical)


def _leakage_db(copy: Spectra, source: Spectra, lag: int) -> Samples:
    """The usual level of `copy` against `source` while that one talks alone."""
    source_db = delayed(source.level_db, lag)
    difference = copy.level_db - source_db
    active = delayed(source.activity, lag) > 0.5
    talking = active & (source_db >= np.quantile(source_db, 0.7))
    usual = np.quantile(difference[talking], 0.25) if talking.any() else np.float32(0)
    # Hold music on both channels must not set the figure for the call that follows it.
    nearby = -running_max(-running_mean(np.where(active, difference, 0), 5), 100)
    return np.where(nearby < usual - 15, nearby + 5, usual)


def _is_foreground(level_db: Samples, alike: Samples) -> Samples:
    """Near 0 for a bed of stereo music or ambience: it never pauses, and lies below shared speech nearby."""
    shared_db = np.where(running_mean(alike, 5) > 0.8, running_mean(level_db, 5), -np.inf)
    above_shared = ramp(level_db - running_max(shared_db, 75), -12, 0)
    return above_shared * ramp(level_db - np.quantile(level_db, 0.1), 6, 16)


def _likely_lags(first: Spectra, second: Spectra) -> list[int]:
    """Frames by which `second` may trail `first`: none, and the delay of each side's echo if it has one."""
    count = len(first.activity)
    reach = min(_LONGEST_ECHO, count // 2)
    lags = np.arange(-reach, reach + 1)
    early, late = _changes(first), np.pad(_changes(second), ((reach, reach), (0, 0)))
    scores = np.array([np.einsum("ij,ij", early, late[reach + lag :][:count]) for lag in lags])
    peaks = [np.argmax(np.where(side, scores, -np.inf)) for side in (lags >= 0, lags <= 0)]
    return sorted({0, *(int(lags[peak]) for peak in peaks if scores[peak] > 6 * np.median(np.abs(scores)))})


def _changes(spectra: Spectra) -> Samples:
    sounding = spectra.foreground * spectra.activity[:, None]
    return sounding - delayed(sounding, 1)


def _match(shape: Samples, other: Samples, lag: int) -> Samples:
    cosine: Samples = np.vecdot(shape, delayed(other, lag))
    return cosine * cosine


def _unit(rows: Samples) -> Samples:
    lengths: Samples = np.sqrt(np.vecdot(rows, rows) + _TINY)
    return rows / lengths[:, None]


def _decibels(rows: Samples) -> Samples:
    levels: Samples = 10 * np.log10(np.vecdot(rows, rows) + _TINY)
    return levels
