"""The fitted numbers that diglot ships for languages. docs/architecture.md says how each was chosen."""

from diglot.language.confidence import Gate, Vote
from diglot.language.fusion import Fusion
from diglot.language.scores import Calibration

# For phrases, weighed with their neighbours.
BASE = Calibration((0.67,), (0.35,), 0.7)
SMALL = Calibration((0.82,), (0.41,), 1.18)
BASE_AND_SMALL = Calibration((0.28, 0.57), (-0.06, 0.42), 1.01)

# For clips that stand alone.
CLIPS = Calibration((1.02,), (0.33,), 1.0)

# Where the fitting of a profile starts, and what a stream with no profile uses.
FUSION = Fusion((0.3, 0.2, 0.2, 0.2, 0.2, 0.3, 0.3, 0.0, 0.0))
GATE = Gate((Vote(2.95, 0.21, 0.16), Vote(10.95, 0.21, 0.15), Vote(-0.123, 0.2, 0.1)), -0.8)

# Of `Knowledge.inside_features`, at even odds: where Whisper knows the best class, and where it does not.
INSIDE = ((0.22, -0.22, -1.3, -0.57, -3.03), (-0.05, -0.17, -2.55, -0.05, -6.47))

# A class learned from one speaker scores other voices too low. This mends a third of their errors.
ONE_SPEAKER_OFFSET = 1.1

_BASE_WIDTH = 512


def phrase_calibration(width: int) -> Calibration:
    return BASE if width <= _BASE_WIDTH else SMALL


def clip_calibration(width: int) -> Calibration:
    return BASE if width <= _BASE_WIDTH else CLIPS
