"""Batched beam search over encoded windows. Greedy search is a beam of one."""

from collections.abc import Sequence

import numpy as np

from diglot.whisper.beams import Beams, Hypothesis, Request, Scorer
from diglot.whisper.decoding import Step
from diglot.whisper.memory import Memory
from diglot.whisper.model import Tick, Whisper, no_tick
from diglot.whisper.steering import SteeredBeams

__all__ = ["Hypothesis", "Request", "Scorer", "search"]

_PARTED_TOKENS = 8  # room in the cache, per extra beam, for tokens that the best beam does not share


def search(
    model: Whisper, memory: Memory, requests: Sequence[Request], beams: int = 1, done: Tick = no_tick
) -> list[Hypothesis]:
    """The best text for each window of `memory`, which this uses up. `done` is called as each ends."""
    vocabulary = model.vocabulary
    prompts = np.array([vocabulary.prompt(request.language, request.before) for request in requests])
    limit = model.dimensions.max_tokens - prompts.shape[1]
    banned = [token for token in model.checkpoint.suppressed_tokens if token < vocabulary.end]
    searches = [
        (SteeredBeams if request.scorer else Beams)(request, beams, vocabulary.end, prompts.shape[1], limit)
        for request in requests
    ]
    running = list(searches)
    decoding = model.decoding(memory)
    log_probs, attention = decoding.read(prompts)
    attention, position = attention[:, -1:], prompts.shape[1]
    while True:
        log_probs = log_probs[..., : vocabulary.end + 1]
        log_probs[..., banned] = -np.inf
        for row, window in enumerate(running):
            window.extend(log_probs[row], attention[row])
        for row in reversed(range(len(running))):
            if not running[row].live:
                decoding.drop(row)
                running[row] = running[-1]
                running.pop()
                done()
        if not running:
            return [window.best() for window in searches]
        # The cache's size follows from the position alone, so that the batch cannot change the rounding.
        capacity = position + 1 + (beams - 1) * _PARTED_TOKENS
        tokens, slots, seen = map(
            np.stack, zip(*(window.next_input(capacity) for window in running), strict=True)
        )
        step = Step(tokens, np.full(beams, position), slots, seen, np.eye(beams, dtype=bool))
        log_probs, attention = decoding.step(step, range(beams))
        position += 1
