"""What the user's text says about one recording: which mixtures to fuse, how hard, and what was talked of."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import numpy as np

from diglot.languages import base_language
from diglot.text.fusion import Costs
from diglot.text.library import Adapted, Library
from diglot.text.options import TextOptions
from diglot.text.predictor import log_prob
from diglot.text.tagging import tags
from diglot.text.turns import Tag, Turn

# The trust, by how much of a letter's blind cost the mixtures save on the speech. Text in a sister language
# saves about 0.3, that of the right language 0.45 to 0.55, and a script of the speech far more.
_SAVINGS, _TRUSTS = (0.31, 0.43, 0.56, 0.7), (0.0, 1.0, 1.0, 1.75)
_SAME_TRUST = 0.5
_LEAST_TRUST = 0.2
_PRIOR_LETTERS = 30  # as if heard already, or one short sentence with a name in it would end the trust
_REMEMBERED_TURNS = 200
_AGAINST, _FOR = (0.25, 5.0), (0.05, 1.0)  # a language: the weight of the text's evidence, and its limit


@dataclass(frozen=True, slots=True)
class Choice:
    mixtures: tuple[Adapted, ...] = ()
    trust: float = 0.0  # times the usual weight

    @property
    def costs(self) -> Costs:
        own = [mixture.about.costs for mixture in self.mixtures]
        return Costs(*(fmean(getattr(costs, name) for costs in own) for name in Costs.__slots__))

    def is_like(self, other: "Choice") -> bool:
        """Whether decoding with the other one would come to much the same."""
        return self.mixtures == other.mixtures and abs(self.trust - other.trust) < _SAME_TRUST


class Guide:
    def __init__(self, library: Library, options: TextOptions) -> None:
        self.library, self._options = library, options
        self._scores: dict[Turn, dict[Adapted, float]] = {}  # in order of time

    @property
    def turns(self) -> list[Turn]:
        """The latest that were heard."""
        return list(self._scores)

    def choose(self, language: str, given: Tag, found: Tag) -> Choice:
        """`given` is what the user says of a phrase, and `found` what a first decoding did."""
        own, way = self.library.of_language(language), self._options.mixture
        if not own or not (trust := self.trust(language)):
            return Choice()
        topic = given.topic or (found.topic if way == "block" else None)
        if way == "universal" or (way == "block" and not topic and any(each.condition.topic for each in own)):
            return Choice((self.library.universal,), trust)
        if way != "commonest" and topic:
            own = (
                tuple(each for each in own if (each.condition.topic or "").casefold() == topic.casefold())
                or own
            )
        if way == "oracle":
            own = tuple(each for each in own if each.condition.style == given.style) or own
        return Choice(own if way == "parallel" else (max(own, key=lambda each: each.about.words),), trust)

    def hear(self, turns: Sequence[Turn]) -> None:
        """Take in turns, in place of any earlier reading of the same speech."""
        scores = {
            old: own
            for old, own in list(self._scores.items())[-_REMEMBERED_TURNS:]
            if not any(_overlap(old, turn) for turn in turns)
        }
        scores |= {turn: self._rate(turn, turn.language) for turn in turns}
        self._scores = dict(sorted(scores.items(), key=lambda item: item[0].start))

    def trust(self, language: str) -> float:
        """By how well the text has predicted this language's speech; at first, its own."""
        if (weight := self._options.weight) is not None:
            return float(weight > 0)
        if (tuned := self.library.weights.get(base_language(language))) is not None:
            return min(self._match(language), float(tuned > 0))
        return self._match(language)

    def tags(self, turns: Sequence[Turn]) -> list[Tag]:
        """Of turns that were heard. Text that does not match the speech has no say."""
        matching = {
            language for language in {turn.language for turn in self._scores} if self._match(language)
        }
        scores = [
            {mixture.condition: score for mixture, score in own.items() if turn.language in matching}
            for turn, own in self._scores.items()
        ]
        found = dict(zip(self._scores, tags(self.turns, scores), strict=True))
        return [found[turn] for turn in turns]

    def winner(self, turn: Turn) -> Adapted:
        scores = self._scores[turn]
        return max(scores, key=scores.__getitem__)

    def lead(self, turn: Turn, rival: str) -> float:
        """The natural-log ratio by which the turn's words favour its language over another.

        Whisper wrote them in that language, so to look like it says little, and to look like the rival much.
        """
        own = self._scores[turn]
        if not own or not self._match(rival) or not (other := self._rate(turn, rival)):
            return 0.0
        lead = max(own.values()) - max(other.values())
        saving = 1 + max(other.values()) / max(1, turn.letters) / Choice(tuple(other)).costs.blind
        if lead < 0 and saving < _SAVINGS[1]:
            return 0.0  # the rival may only have more text
        weight, limit = _FOR if lead > 0 else _AGAINST
        return float(np.clip(weight * lead, -limit, limit))

    def _rate(self, turn: Turn, language: str) -> dict[Adapted, float]:
        return {each: log_prob(each.predictor, turn.sentences) for each in self.library.of_language(language)}

    def _match(self, language: str) -> float:
        if not (own := self.library.of_language(language)):
            return 0.0
        costs = Choice(own).costs
        heard = [(turn, scores) for turn, scores in self._scores.items() if turn.language == language]
        cost = _PRIOR_LETTERS * costs.usual - sum(max(scores.values()) for _, scores in heard)
        letters = _PRIOR_LETTERS + sum(turn.letters for turn, _ in heard)
        match = float(np.interp(1 - cost / letters / costs.blind, _SAVINGS, _TRUSTS))
        return match if match >= _LEAST_TRUST else 0.0


def _overlap(one: Turn, other: Turn) -> bool:
    return one.lane == other.lane and min(one.end, other.end) - max(one.start, other.start) > 0.1
