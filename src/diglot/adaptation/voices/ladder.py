"""The rungs of adaptation. Each trains its own tensors and those below it, and takes more speech."""

from dataclasses import dataclass

_WINDOW_S = 20.0  # of speech in an average lesson
_FEWEST_STEPS, _MOST_STEPS = 4, 600


@dataclass(frozen=True, slots=True)
class Stage:
    name: str
    height: int  # how many of `whisper.adapters.rungs` it trains
    least_s: float
    epochs: float

    def steps(self, seconds: float) -> int:
        return min(max(round(self.epochs * seconds / _WINDOW_S), _FEWEST_STEPS), _MOST_STEPS)


LADDER = (
    Stage("global transform", 1, 20.0, 0.3),
    Stage("layer transforms", 2, 40.0, 0.5),
    Stage("low-rank updates", 3, 90.0, 2.0),
)
REFINING = Stage("all three, from the universal set", 3, 90.0, 0.7)
