"""The beams of one window: what to search for, how they grow, and what comes of them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from diglot.whisper.model import Floats, Integers

_EARLY_END = 6.0  # Whisper tends to stop at a change of voice, with sentences still to come
_LOOP_TOKENS = 24  # a repetition this long, of at least _LOOP_COPIES copies, is the decoder stuck
_LOOP_COPIES = 4


class Scorer(Protocol):
    """Adds outside knowledge to the search. States are immutable, so hypotheses can share them."""

    def start(self) -> Any: ...

    def advance(self, state: Any, token: int) -> tuple[float, Any]:
        """What `token` (text, or the end) adds to the natural-log score, and the state after it."""

    def favoured(self, state: Any) -> Integers | None:
        """Tokens that deserve a try here even if Whisper finds them unlikely."""
        return None

    def on_credit(self, state: Any) -> float:
        """How much of the score so far is lent, and taken back unless the text goes on as hoped."""
        return 0.0


@dataclass(frozen=True, slots=True)
class Request:
    """What to search for in one window."""

    language: str
    speech_until: int = 0  # a row of the memory: ending the text before the attention gets there is penalised
    most_tokens: int | None = None
    scorer: Scorer | None = None
    before: tuple[int, ...] = ()  # text that precedes the speech; equally long throughout a batch
    temperature: float = 0.0  # above zero, tokens are sampled
    longest_stride: int = 60  # rows; with a scorer, attention that leaps farther has skipped speech


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: tuple[int, ...]  # text only
    log_probs: Floats  # Whisper's own, per token
    attention: Floats  # [tokens + 1, frames], as each token and then the end was predicted
    complete: bool  # False if it was cut off, for looping or for its length


@dataclass(frozen=True, slots=True, eq=False)
class Beam:
    tokens: tuple[int, ...]
    log_probs: tuple[float, ...]
    attention: tuple[Floats, ...]
    slots: tuple[int, ...]  # where the decoder's cache holds the prompt and all tokens but the last
    score: float
    state: Any
    reached: int = 0  # the latest frame that held a token's attention
    complete: bool = False
    passed: int = 0  # the latest frame that two tokens in a row came up to; only a steered search keeps it


Candidate = tuple[float, int, int, Any]  # the score, the parent's row, the token, the scorer's state


class Beams:
    """A search by Whisper's scores alone."""

    def __init__(self, request: Request, width: int, end: int, prompt_length: int, limit: int) -> None:
        self._request, self._width, self._end = request, width, end
        self._limit = min(limit, request.most_tokens or limit)
        state = request.scorer.start() if request.scorer else None
        self.live = [Beam((), (), (), tuple(range(prompt_length - 1)), 0.0, state)]
        self._slots = [prompt_length - 1]  # of each live beam's last token
        self._done: list[Beam] = []
        self._random = np.random.default_rng(0) if request.temperature else None

    def extend(self, log_probs: Floats, attention: Floats) -> None:
        """Grow the beams by a token, given the decoder's output for each."""
        for row, beam in enumerate(self.live):
            if beam.reached < self._request.speech_until:
                log_probs[row, self._end] -= _EARLY_END
        merits = log_probs
        if self._random:  # the largest after Gumbel noise is a sample
            noise = self._request.temperature * self._random.gumbel(size=log_probs.shape)
            merits = log_probs + noise.astype(np.float32)
        candidates = sorted(self._candidates(merits), key=lambda candidate: -candidate[0])
        grown, self.live = self._chosen(candidates, log_probs, attention), []
        for beam in grown:
            stopped = beam.complete or len(beam.tokens) >= self._limit or loop_period(beam.tokens)
            (self._done if stopped else self.live).append(beam)
        if self._done and self.live and max(map(self._merit, self._done)) >= self._merit(self.live[0]):
            self.live = []

    def next_input(self, capacity: int) -> tuple[Integers, list[int], NDArray[np.bool_]]:
        """Each beam's last token, a free slot for it, and the slots that it sees."""
        tokens, seen = np.zeros(self._width, np.int64), np.zeros((self._width, capacity), bool)
        used, kept = np.zeros(capacity, bool), list[Beam]()
        for beam in self.live:
            row = len(kept)
            seen[row, beam.slots] = True
            # A beam that parted from the better ones long ago gives way to fresher doubts.
            if np.count_nonzero(used | seen[row]) + self._width > capacity:
                seen[row] = False
                continue
            used |= seen[row]
            tokens[row] = beam.tokens[-1]
            kept.append(beam)
        self.live, self._slots = kept, np.flatnonzero(~used)[: self._width].tolist()
        return tokens, self._slots, seen

    def best(self) -> Hypothesis:
        beam = max(self._finished(), key=lambda beam: (beam.complete, self._merit(beam)))
        count = len(beam.tokens)
        if not beam.complete:  # keep one copy of a loop; the last token lacks the attention that follows it
            period = loop_period(beam.tokens)
            count -= _loop_length(period) - period if period else 1
        return Hypothesis(
            beam.tokens[:count],
            np.array(beam.log_probs[:count], np.float32),
            np.stack(beam.attention[: count + 1]),
            beam.complete,
        )

    def _merit(self, beam: Beam) -> float:
        """By which beams of unequal length are compared."""
        return beam.score / len(beam.attention)

    def _candidates(self, merits: Floats) -> list[Candidate]:
        return [
            (beam.score + float(merits[row, token]), row, token, None)
            for row, beam in enumerate(self.live)
            for token in _largest(merits[row], self._width)
        ]

    def _chosen(self, candidates: Sequence[Candidate], log_probs: Floats, attention: Floats) -> list[Beam]:
        """The next beams, best first, from candidates in that order."""
        return [self._grown(candidate, log_probs, attention) for candidate in candidates[: self._width]]

    def _finished(self) -> list[Beam]:
        return self._done

    def _grown(self, candidate: Candidate, log_probs: Floats, attention: Floats) -> Beam:
        score, row, token, state = candidate
        parent, ended = self.live[row], token == self._end
        return Beam(
            tokens=parent.tokens if ended else (*parent.tokens, token),
            log_probs=parent.log_probs if ended else (*parent.log_probs, float(log_probs[row, token])),
            attention=(*parent.attention, attention[row].copy()),
            slots=(*parent.slots, self._slots[row]),
            score=score,
            state=state,
            reached=max(parent.reached, int(attention[row].argmax())),
            complete=ended,
            passed=parent.passed,
        )


def _largest(values: Floats, count: int) -> list[int]:
    """A few passes of argmax beat a partition of the whole vocabulary."""
    values, found = values.copy(), []
    for _ in range(count):
        found.append(int(values.argmax()))
        values[found[-1]] = -np.inf
    return found


def _loop_length(period: int) -> int:
    return period * max(_LOOP_COPIES, -(-_LOOP_TOKENS // period))


def loop_period(tokens: tuple[int, ...]) -> int:
    """The length of the phrase that the tokens end by repeating, or 0."""
    for period in range(1, len(tokens) // _LOOP_COPIES + 1):
        if tokens[-1] == tokens[-1 - period]:
            length = _loop_length(period)
            if length <= len(tokens) and tokens[period - length :] == tokens[-length:-period]:
                return period
    return 0
