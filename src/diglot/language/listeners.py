"""The models that listen for the language: a quick one for every phrase, a careful one for the unsure."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from diglot.language.scores import Calibration
from diglot.whisper.checkpoint import SHORT_NAMES, hub_id
from diglot.whisper.model import Whisper

# After each phrase. With none, errors rise by a quarter; more helps a little.
QUICK_SILENCE_S, CAREFUL_SILENCE_S = 0.4, 2.0

# From `python -m benchmarks.fit`.
_BASE = Calibration((0.67,), (0.35,), 0.7)
_SMALL = Calibration((0.82,), (0.41,), 1.18)
_BASE_AND_SMALL = Calibration((0.28, 0.57), (-0.06, 0.42), 1.01)
_BASE_AND_TURBO = Calibration((0.25, 0.52), (-0.14, 0.12), 1.6)

_WITH_HELP = {SHORT_NAMES[name] for name in ("small", "medium", "large-v1", "large-v2", "large-v3", "turbo")}


@dataclass(frozen=True, slots=True)
class Listener:
    model: Whisper
    calibration: Calibration  # of its scores together with those of the listeners before it
    silence_s: float = QUICK_SILENCE_S


def listeners_for(
    name: str | os.PathLike[str], model: Whisper, load: Callable[[str], Whisper]
) -> Sequence[Listener]:
    """OpenAI's larger checkpoints leave most phrases to `base`. Any other listens for itself."""
    if hub_id(name) in _WITH_HELP:
        return Listener(load("base"), _BASE), Listener(
            model, _BASE_AND_SMALL if model.dimensions.width < 1280 else _BASE_AND_TURBO, CAREFUL_SILENCE_S
        )
    return (Listener(model, _BASE if model.dimensions.width <= 512 else _SMALL),)
