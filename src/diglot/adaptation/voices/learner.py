"""The trainer behind the `adapt` extra, and its use in the second pass."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from typing import TYPE_CHECKING

from diglot.adaptation.voices.ladder import Stage
from diglot.adaptation.voices.lessons import fits
from diglot.errors import DiglotError
from diglot.speakers.utterances import Utterance
from diglot.whisper.model import Whisper

if TYPE_CHECKING:
    from diglot.adaptation.voices.training import Trainer

_QUICK = Stage("second pass", 2, 0.0, 1.0)  # a model's own words teach too little for the top rung
_LOCK = threading.Lock()


def require_torch() -> None:
    if find_spec("torch") is None:
        raise DiglotError("adapting to voices needs torch; install it with: pip install 'diglot[adapt]'")


def new_trainer(model: Whisper) -> "Trainer":
    from diglot.adaptation.voices.training import Trainer

    return Trainer(model)


@dataclass(frozen=True, slots=True)
class SecondPass:
    """For `SpeakerOptions.second_pass`. What it learns serves one passage, and is not stored."""

    def __post_init__(self) -> None:
        require_torch()

    def learn(self, model: Whisper, utterances: Sequence[Utterance]) -> Whisper:
        if not (usable := [utterance for utterance in utterances if fits(model, utterance)]):
            return model
        with _LOCK:
            trainer = _trainer(model.plain)
        return model.adapted(trainer.fit(model, _QUICK, usable))


_trainer = lru_cache(1)(new_trainer)
