"""Cutting phrases into pieces short enough to have one speaker, and taking their voiced sound."""

import numpy as np

from diglot.audio.phrases import SHORTEST_HOPS, Cutter, Phrase
from diglot.audio.speech import HOP, Floats, Passage, largest_around

_LONGEST_S = 2.6
_VOICED = 0.3  # of the speech detector's probability
_LEAST_HOPS = 8


def pieces_of(phrase: Phrase, cutter: Cutter) -> list[Phrase]:
    halves = phrase.seconds > _LONGEST_S and (cutter.split(phrase) or cutter.split(phrase, 0, SHORTEST_HOPS))
    return [piece for half in halves for piece in pieces_of(half, cutter)] if halves else [phrase]


def voiced_sound(passage: Passage, piece: Phrase) -> Floats:
    """Without its pauses, which say more about the room than about the voice."""
    hops = passage.samples[piece.lane, piece.first * HOP : piece.last * HOP].reshape(-1, HOP)
    voiced = largest_around(passage.speech[piece.lane, piece.first : piece.last], 1) > _VOICED
    return np.ravel(hops[voiced] if voiced.sum() >= _LEAST_HOPS else hops)
