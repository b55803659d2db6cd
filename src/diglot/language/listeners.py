"""The models that listen for the language: a quick one for every phrase, a careful one for the unsure."""

from collections.abc import Callable, Iterable, Sequence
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

_BASE_WIDTH = 512
_WITH_HELP = {SHORT_NAMES[name] for name in ("small", "medium", "large-v1", "large-v2", "large-v3", "turbo")}


@dataclass(frozen=True, slots=True)
class Listener:
    model: Whisper
    calibration: Calibration  # of its scores together with those of the listeners before it
    silence_s: float = QUICK_SILENCE_S


class Listeners:
    """Chooses the listeners for a checkpoint. `load` gives another checkpoint by its short name.

    OpenAI's checkpoints from `small` up leave the listening to `base` and `small`: a large one would
    spend as long on the languages as on the words. Any other listens for itself.
    """

    def __init__(self, name: str, load: Callable[[str], Whisper]) -> None:
        model = load(name)
        self._own = self._usual = [
            Listener(model, _BASE if model.dimensions.width <= _BASE_WIDTH else _SMALL)
        ]
        if hub_id(name) in _WITH_HELP:
            self._usual = [
                Listener(load("base"), _BASE),
                Listener(load("small"), _BASE_AND_SMALL, CAREFUL_SILENCE_S),
            ]

    def among(self, candidates: Iterable[str]) -> Sequence[Listener]:
        """Only the newest checkpoints have a token for Cantonese, so for that they too listen themselves."""
        known = self._usual[0].model.vocabulary.languages
        return self._usual if all(language in known for language in candidates) else self._own
