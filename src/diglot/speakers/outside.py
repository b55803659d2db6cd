"""A speaker model of the user's, in ONNX form, to tell speakers apart in place of the shipped network."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from diglot.audio import SAMPLE_RATE
from diglot.audio.speech import Floats
from diglot.errors import ModelError
from diglot.runtime import allowed_cores, open_session
from diglot.speakers import prints

# Not fitted: for a model trained with an angular margin, whose cosines between speakers lie around zero.
# The odds are even at 0.2 for two pieces, and at 0.4 for two long prints.
_CALIBRATION = (-1.0, -6.5, 17.0)
_BANDS, _FRAME, _STEP, _FFT_SIZE = 80, 400, 160, 512


class OutsideModel:
    """It takes [1, samples] at 16 kHz or Kaldi's filter bank [1, frames, 80], and gives an embedding."""

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._path = Path(path)
        try:
            self._session = open_session(self._path, allowed_cores())
        except Exception as error:  # ONNX Runtime's errors have no narrower base
            raise self._unusable(error) from None
        inputs = self._session.get_inputs()
        if len(inputs) != 1 or len(inputs[0].shape) not in (2, 3):
            raise self._unusable(f"it must have one input, [batch, samples] or [batch, frames, {_BANDS}]")
        self._input = inputs[0]
        self._embed(np.random.default_rng(0).normal(0, 0.05, SAMPLE_RATE).astype(np.float32))

    def voiceprints(self, sounds: Sequence[Floats]) -> Floats:
        """The shipped prints, by which enrolled voices are known, followed by this model's."""
        own = prints.voiceprints(sounds)
        return np.hstack([own, prints.unit(np.stack([self._embed(sound) for sound in sounds])) * own[:, :1]])

    def likeness(self, first: Floats, second: Floats, steadiness: Floats | None = None) -> Floats:
        cosines = prints.cosines(first, second, slice(prints.LENGTH, None), steadiness)
        return prints.calibrated(cosines, prints.reliability(first, second), _CALIBRATION)

    def _embed(self, sound: Floats) -> Floats:
        sound = np.resize(sound, max(len(sound), SAMPLE_RATE // 2))
        feed = sound if len(self._input.shape) == 2 else filter_bank(sound)
        try:
            embedding = np.asarray(self._session.run(None, {self._input.name: feed[None]})[-1], np.float32)
        except Exception as error:
            raise self._unusable(error) from None
        if np.squeeze(embedding).ndim != 1 or not np.isfinite(embedding).all():
            raise self._unusable(f"its last output must be one finite vector, not of shape {embedding.shape}")
        return embedding.ravel()

    def _unusable(self, cause: object) -> ModelError:
        return ModelError(f"{self._path}: cannot be used as a speaker model: {' '.join(str(cause).split())}")


def filter_bank(sound: Floats) -> Floats:
    """[frames, 80] as Kaldi computes it with a Hamming window and no dither, less its mean over time."""
    frames = sliding_window_view(sound * 32768.0, _FRAME)[::_STEP]
    frames = frames - frames.mean(axis=1, keepdims=True)
    frames = frames - 0.97 * np.column_stack([frames[:, 0], frames[:, :-1]])
    power = np.abs(np.fft.rfft(frames * np.hamming(_FRAME), _FFT_SIZE)) ** 2
    mels = np.log1p(np.fft.rfftfreq(_FFT_SIZE, 1 / SAMPLE_RATE) / 700)
    edges, step = np.linspace(np.log1p(20 / 700), mels[-1], _BANDS + 2, retstep=True)
    triangles = np.maximum(0, 1 - np.abs(mels[:, None] - edges[1:-1]) / step)
    bank = np.log(np.maximum(power @ triangles, np.finfo(np.float32).eps))
    return np.asarray(bank - bank.mean(axis=0), np.float32)
