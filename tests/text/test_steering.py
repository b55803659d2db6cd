"""The steered search, on decoders small enough to follow on paper."""

import numpy as np

from diglot.whisper.beams import Request, Scorer
from diglot.whisper.steering import SteeredBeams

END = 9


def searched(decoder, scorer, width=2, **request):
    """`decoder` gives, for the tokens so far, the next ones' log-probabilities and the frame attended to."""
    beams = SteeredBeams(Request("en", scorer=scorer, **request), width, END, 1, 50)
    while beams.live:
        log_probs, attention = np.full((width, END + 1), -50, np.float32), np.zeros((width, 100), np.float32)
        for row, beam in enumerate(beams.live):
            options, frame = decoder(beam.tokens)
            log_probs[row, list(options)], attention[row, frame] = list(options.values()), 1
        beams.extend(log_probs, attention)
        beams.next_input(100)
    return beams.best().tokens


class Pairs(Scorer):
    """Rewards a token for one that came at any time before it."""

    def __init__(self, rewards):
        self.rewards = rewards

    def start(self):
        return ()

    def advance(self, state, token):
        return sum(self.rewards.get((earlier, token), 0) for earlier in state), (*state, token)


def test_rescoring_brings_back_a_text_that_gave_way():
    steps = [{1: -0.1, 2: -1.0}, {3: 0}, {4: 0}, {5: -0.1, 6: -0.2}, {7: 0}, {END: 0}]

    def decoder(tokens):
        return steps[min(len(tokens), 5)], len(tokens)

    assert searched(decoder, Pairs({})) == (1, 3, 4, 5, 7)
    assert searched(decoder, Pairs({(2, 7): 2.0})) == (2, 3, 4, 5, 7)
    assert searched(decoder, Pairs({(2, 7): 0.5})) == (1, 3, 4, 5, 7)


def test_the_same_tokens_later_on_are_no_meeting():
    said = (1, 2, 1, 2, 1, 2, 3, END)

    assert searched(lambda tokens: ({said[min(len(tokens), 7)]: -0.1}, 0), Pairs({})) == said[:-1]


def test_a_text_that_skips_speech_pays_for_it():
    def decoder(tokens):
        if not tokens:
            return {1: -2.0, 2: -0.1}, 0
        if tokens[0] == 2:  # straight to the last sentence
            return ({3: -0.1} if len(tokens) < 3 else {END: 0}), 60
        return ({len(tokens) + 1: -0.3} if len(tokens) < 7 else {END: 0}), 9 * len(tokens)

    assert searched(decoder, Pairs({}), longest_stride=100) == (2, 3, 3)
    assert searched(decoder, Pairs({}), longest_stride=10) == (1, 2, 3, 4, 5, 6, 7)
