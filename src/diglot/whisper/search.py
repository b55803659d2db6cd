"""Batched beam search over encoded windows. Greedy search is a beam of one."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from diglot.whisper.model import Floats, Integers, Memory, Step, Tick, Whisper, no_tick

_SCORED_CANDIDATES = 12  # per beam, when a scorer may reorder them
_PARTED_TOKENS = 8  # room in the cache, per extra beam, for tokens that the best beam does not share
_EARLY_END = 6.0  # Whisper tends to stop at a change of voice, with sentences still to come
_LOOP_TOKENS = 24  # a repetition this long, of at least _LOOP_COPIES copies, is the decoder stuck
_LOOP_COPIES = 4


class Scorer(Protocol):
    """Adds outside knowledge to the search. States are immutable, so hypotheses can share them."""

    def start(self) -> Hashable: ...

    def advance(self, state: Hashable, token: int) -> tuple[float, Hashable]:
        """What `token` (text, or the end) adds to the natural-log score, and the state after it."""


@dataclass(frozen=True, slots=True)
class Request:
    """What to search for in one window."""

    language: str
    speech_until: int = 0  # a row of the memory: ending the text before the attention gets there is penalised
    most_tokens: int | None = None
    scorer: Scorer | None = None
    before: tuple[int, ...] = ()  # text that precedes the speech; equally long throughout a batch
    temperature: float = 0.0  # above zero, tokens are sampled


@dataclass(frozen=True, slots=True)
class Hypothesis:
    tokens: tuple[int, ...]  # text only
    log_probs: Floats  # Whisper's own, per token
    attention: Floats  # [tokens + 1, frames], as each token and then the end was predicted
    complete: bool  # False if it was cut off, for looping or for its length


@dataclass(frozen=True, slots=True)
class _Beam:
    tokens: tuple[int, ...]
    log_probs: tuple[float, ...]
    attention: tuple[Floats, ...]
    slots: tuple[int, ...]  # where the decoder's cache holds the prompt and all tokens but the last
    score: float
    state: Hashable
    reached: int = 0  # the latest frame that held a token's attention
    complete: bool = False

    @property
    def mean_score(self) -> float:
        return self.score / len(self.attention)


def search(
    model: Whisper, memory: Memory, requests: Sequence[Request], beams: int = 1, done: Tick = no_tick
) -> list[Hypothesis]:
    """The best text for each window of `memory`, which this uses up. `done` is called as each ends."""
    vocabulary = model.vocabulary
    prompts = np.array([vocabulary.prompt(request.language, request.before) for request in requests])
    limit = model.dimensions.max_tokens - prompts.shape[1]
    banned = [token for token in model.checkpoint.suppressed_tokens if token < vocabulary.end]
    searches = [_Search(request, beams, vocabulary.end, prompts.shape[1], limit) for request in requests]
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


class _Search:
    """The beams of one window."""

    def __init__(self, request: Request, width: int, end: int, prompt_length: int, limit: int) -> None:
        scorer, self._until = request.scorer, request.speech_until
        self._scorer, self._width, self._end = scorer, width, end
        self._limit = min(limit, request.most_tokens or limit)
        self.live = [
            _Beam((), (), (), tuple(range(prompt_length - 1)), 0.0, scorer.start() if scorer else None)
        ]
        self._slots = [prompt_length - 1]  # of each live beam's last token
        self._done: list[_Beam] = []
        self._temperature = request.temperature
        self._random = np.random.default_rng(0) if request.temperature else None

    def extend(self, log_probs: Floats, attention: Floats) -> None:
        """Grow the beams by a token, given the decoder's output for each."""
        candidates = sorted(
            (
                candidate
                for row, beam in enumerate(self.live)
                for candidate in self._candidates(row, beam, log_probs[row])
            ),
            key=lambda candidate: -candidate[0],
        )
        parents, self.live = self.live, []
        for score, row, token, state in candidates[: self._width]:
            parent, ended = parents[row], token == self._end
            beam = _Beam(
                tokens=parent.tokens if ended else (*parent.tokens, token),
                log_probs=parent.log_probs if ended else (*parent.log_probs, float(log_probs[row, token])),
                attention=(*parent.attention, attention[row].copy()),
                slots=(*parent.slots, self._slots[row]),
                score=score,
                state=state,
                reached=max(parent.reached, int(attention[row].argmax())),
                complete=ended,
            )
            stopped = ended or len(beam.tokens) >= self._limit or _loop_period(beam.tokens)
            (self._done if stopped else self.live).append(beam)
        if (
            self._done
            and self.live
            and max(beam.mean_score for beam in self._done) >= self.live[0].mean_score
        ):
            self.live = []

    def next_input(self, capacity: int) -> tuple[Integers, list[int], NDArray[np.bool_]]:
        """Each beam's last token, a free slot for it, and the slots that it sees."""
        tokens, seen = np.zeros(self._width, np.int64), np.zeros((self._width, capacity), bool)
        used, kept = np.zeros(capacity, bool), list[_Beam]()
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
        beam = max(self._done, key=lambda beam: (beam.complete, beam.mean_score))
        count = len(beam.tokens)
        if not beam.complete:  # keep one copy of a loop; the last token lacks the attention that follows it
            period = _loop_period(beam.tokens)
            count -= _loop_length(period) - period if period else 1
        return Hypothesis(
            beam.tokens[:count],
            np.array(beam.log_probs[:count], np.float32),
            np.stack(beam.attention[: count + 1]),
            beam.complete,
        )

    def _candidates(self, row: int, beam: _Beam, log_probs: Floats) -> list[tuple[float, int, int, Hashable]]:
        if beam.reached < self._until:
            log_probs[self._end] -= _EARLY_END
        found, merit = [], log_probs
        if self._random:
            merit = log_probs + self._temperature * self._random.gumbel(size=len(log_probs))
        for token in _largest(merit, max(self._width, _SCORED_CANDIDATES) if self._scorer else self._width):
            bonus, state = self._scorer.advance(beam.state, token) if self._scorer else (0.0, None)
            found.append((beam.score + float(merit[token]) + bonus, row, token, state))
        return found


def _largest(values: Floats, count: int) -> list[int]:
    """A few passes of argmax beat a partition of the whole vocabulary."""
    values, found = values.copy(), []
    for _ in range(count):
        found.append(int(values.argmax()))
        values[found[-1]] = -np.inf
    return found


def _loop_length(period: int) -> int:
    return period * max(_LOOP_COPIES, -(-_LOOP_TOKENS // period))


def _loop_period(tokens: tuple[int, ...]) -> int:
    """The length of the phrase that the tokens end by repeating, or 0."""
    for period in range(1, len(tokens) // _LOOP_COPIES + 1):
        if tokens[-1] == tokens[-1 - period]:
            length = _loop_length(period)
            if length <= len(tokens) and tokens[period - length :] == tokens[-length:-period]:
                return period
    return 0
