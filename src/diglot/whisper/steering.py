"""A search that a scorer steers.

A scorer can only mend what the beams try, so they are not spent on old doubts: of two that have come to the
same tokens at the same moment, one goes on. The other is kept, and the N best texts that these partings
make are rescored at the end, when the scorer can see what followed each of them.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from diglot.whisper.beams import Beam, Beams, Candidate, Request, Scorer
from diglot.whisper.model import Floats, Integers

_MARGIN, _MOST = 7.5, 24  # the tokens that are scored: how far below the best, and how many for a beam
_FAVOURED_MARGIN, _MOST_FAVOURED = 16.0, 6
_SHARED_TOKENS = 2  # beams that end in this many of the same tokens have met,
_SAME_FRAMES, _SAME_LENGTH = 6, 4  # unless their attention or their lengths differ by more than this
_SKIP_COST = 6.0  # for each longest stride by which the attention leaps too far
_SEEN_AHEAD = 12  # tokens: farther on, a scorer has forgotten how a text began


@dataclass(slots=True)
class _Meeting:
    winner: Beam
    frame: int
    losers: list[Beam] = field(default_factory=list)


class SteeredBeams(Beams):
    def __init__(self, request: Request, width: int, end: int, prompt_length: int, limit: int) -> None:
        super().__init__(request, width, end, prompt_length, limit)
        assert request.scorer
        self._scorer: Scorer = request.scorer
        self._meetings: dict[tuple[int, ...], list[_Meeting]] = defaultdict(list)
        self._token_cost = 0.0
        self._overtaken: list[Beam] = []  # in the last step; their offspring are still among the live beams

    def extend(self, log_probs: Floats, attention: Floats) -> None:
        self.live = [self._charged(beam, row) for beam, row in zip(self.live, attention, strict=False)]
        if log_probs_so_far := self.live[0].log_probs:
            self._token_cost = -sum(log_probs_so_far) / len(log_probs_so_far)
        super().extend(log_probs, attention)

    def _charged(self, beam: Beam, attention: Floats) -> Beam:
        """A better search finds the texts that leave out a hard sentence, so those must pay for it."""
        # The attention of a single token often strays.
        frame = min(int(attention.argmax()), int(beam.attention[-1].argmax())) if beam.attention else 0
        if frame <= beam.passed:
            return beam
        return replace(beam, score=beam.score - self._skip_cost(beam, frame), passed=frame)

    def _skip_cost(self, beam: Beam, frame: int) -> float:
        return _SKIP_COST * max(0.0, (frame - beam.passed) / self._request.longest_stride - 1)

    def _merit(self, beam: Beam) -> float:
        """A mean score would favour short texts as soon as a scorer's rewards made it positive."""
        return beam.score + self._token_cost * len(beam.attention)

    def _candidates(self, merits: Floats) -> list[Candidate]:
        peaks = merits.max(axis=1).tolist()
        best = max(
            beam.score - self._scorer.on_credit(beam.state) + peak
            for beam, peak in zip(self.live, peaks, strict=False)
        )
        found = []
        for row, beam in enumerate(self.live):
            own, level = merits[row], best - beam.score
            tokens = _best_of(np.flatnonzero(own >= min(level - _MARGIN, peaks[row])), own, _MOST)
            if (favoured := self._scorer.favoured(beam.state)) is not None:
                tokens += _best_of(favoured[own[favoured] > level - _FAVOURED_MARGIN], own, _MOST_FAVOURED)
            for token in dict.fromkeys(tokens):
                bonus, state = self._scorer.advance(beam.state, token)
                if token == self._end:
                    bonus -= self._skip_cost(beam, self._request.speech_until)
                found.append((beam.score + float(own[token]) + bonus, row, token, state))
        return found

    def _chosen(self, candidates: Sequence[Candidate], log_probs: Floats, attention: Floats) -> list[Beam]:
        spent = [any(_starts_with(beam, loser) for loser in self._overtaken) for beam in self.live]
        self._overtaken = []
        # Half the places go by what is owed to nobody, or hopes that all fail would crowd out the rest.
        safest = sorted(candidates, key=lambda each: self._scorer.on_credit(each[3]) - each[0])
        chosen, tried = list[Beam](), set[tuple[int, int]]()
        for ranked, places in ((safest, -(-self._width // 2)), (candidates, self._width)):
            for candidate in ranked:
                _, row, token, _ = candidate
                if len(chosen) >= places:
                    break
                if (row, token) in tried or (chosen and spent[row]):
                    continue
                tried.add((row, token))
                beam = self._grown(candidate, log_probs, attention)
                if self._goes_on(beam, bool(chosen)):
                    chosen.append(beam)
        return sorted(chosen, key=lambda beam: -beam.score)

    def _goes_on(self, beam: Beam, may_yield: bool) -> bool:
        """False if a better beam has been here. Either way the worse of the two is kept for rescoring."""
        if beam.complete or len(beam.tokens) < _SHARED_TOKENS or self._scorer.on_credit(beam.state):
            return True
        frame, meetings = int(beam.attention[-1].argmax()), self._meetings[beam.tokens[-_SHARED_TOKENS:]]
        for meeting in meetings:
            earlier = meeting.winner
            if (
                abs(meeting.frame - frame) <= _SAME_FRAMES
                and len(beam.tokens) - len(earlier.tokens) <= _SAME_LENGTH
                and not _starts_with(beam, earlier)
            ):
                if earlier.score >= beam.score and may_yield:
                    meeting.losers.append(beam)
                    return False
                meeting.winner = beam
                meeting.losers.append(earlier)
                if earlier.score < beam.score:
                    self._overtaken.append(earlier)
                return True
        meetings.append(_Meeting(beam, frame))
        return True

    def _finished(self) -> list[Beam]:
        contested = [meeting for found in self._meetings.values() for meeting in found if meeting.losers]
        contested.sort(key=lambda meeting: -len(meeting.winner.tokens))
        return [self._rescored(beam, contested) if beam.complete else beam for beam in self._done]

    def _rescored(self, beam: Beam, meetings: Sequence[_Meeting]) -> Beam:
        """From the end backwards, take the best way into each meeting on the beam's path."""
        for meeting in meetings:
            ways = [meeting.winner, *meeting.losers]
            if taken := next((way for way in ways if _starts_with(beam, way)), None):
                count = len(taken.tokens)
                ahead = (*beam.tokens, self._end)[count : count + _SEEN_AHEAD]
                scores = {way: self._score_after(way, ahead) for way in ways}
                best = max(scores, key=scores.__getitem__)
                beam = replace(
                    beam,
                    tokens=best.tokens + beam.tokens[count:],
                    log_probs=best.log_probs + beam.log_probs[count:],
                    attention=best.attention + beam.attention[count:],
                    score=beam.score + scores[best] - scores[taken],
                )
        return beam

    def _score_after(self, beam: Beam, tokens: Sequence[int]) -> float:
        score, state = beam.score, beam.state
        for token in tokens:
            bonus, state = self._scorer.advance(state, token)
            score += bonus
        return score


def _best_of(tokens: Integers, merits: Floats, count: int) -> list[int]:
    if len(tokens) > count:
        tokens = tokens[np.argpartition(-merits[tokens], count)[:count]]
    best: list[int] = tokens.tolist()
    return best


def _starts_with(beam: Beam, start: Beam) -> bool:
    return beam.tokens[: len(start.tokens)] == start.tokens
