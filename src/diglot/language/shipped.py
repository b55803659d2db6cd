"""The fitted numbers that diglot ships for languages. `python -m benchmarks.fit` prints them."""

from diglot.language.confidence import Gate, Vote
from diglot.language.fusion import Fusion
from diglot.language.scores import Calibration

# For phrases, weighed with their neighbours.
BASE = Calibration((0.67,), (0.35,), 0.7)
SMALL = Calibration((0.82,), (0.41,), 1.18)
BASE_AND_SMALL = Calibration((0.28, 0.57), (-0.06, 0.42), 1.01)

# For clips that stand alone.
BASE_CLIPS = Calibration((0.9,), (0.3,), 0.7)
SMALL_CLIPS = Calibration((0.95,), (0.28,), 1.0)

# Where the fitting of a profile starts, and what a stream with no profile uses.
FUSION = Fusion((0.3, 0.2, 0.2, 0.2, 0.2, 0.3, 0.3, 0.0, 0.0))
GATE = Gate((Vote(2.59, 0.2, 0.17), Vote(10.15, 0.2, 0.14), Vote(-0.18, 0.19, 0.12)), 1.9)

# Of `Knowledge.inside_features`, at even odds: where Whisper knows the best class, and where it does not.
INSIDE = ((0.21, -0.3, -1.38, -0.52, -3.38), (-0.12, -0.27, -2.46, -0.08, -6.64))

_BASE_WIDTH = 512


def phrase_calibration(width: int) -> Calibration:
    return BASE if width <= _BASE_WIDTH else SMALL


def clip_calibration(width: int) -> Calibration:
    return BASE_CLIPS if width <= _BASE_WIDTH else SMALL_CLIPS
