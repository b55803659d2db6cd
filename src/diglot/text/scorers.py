"""Making the scorer for a window: the chosen mixtures at their weight, and the keywords."""

from collections.abc import Mapping, Sequence
from functools import lru_cache

from diglot.languages import base_language
from diglot.text.folding import sentences
from diglot.text.fusion import Fusion
from diglot.text.guide import Choice
from diglot.text.keywords import Keywords, Together
from diglot.text.options import TextOptions
from diglot.text.pieces import Pieces
from diglot.text.predictor import Blend, Predictor, Rater
from diglot.whisper.model import Whisper
from diglot.whisper.search import Scorer

# For languages that Whisper spells poorly, and for those that it knows best; fitted on the tuning clips.
_WEIGHTS = (0.33, 0.2)
_NEW_WORDS = (0.08, 1.0)  # in the former, a word that the text lacks is more often misspelled than new
_MOST_BY_TRUST = 0.45  # beyond it, errors rose again on the tuning clips
_TUNED_WIDTH, _WIDER = 768, 0.75  # a larger model knows more of every language itself
_KEYWORD_SHARE, _ALL_KEYWORDS_SHARE = 1e-5, 0.02

_keywords = lru_cache(2)(Keywords)  # a run over many recordings has one list


def default_weight(model: Whisper, decoded_as: str) -> float:
    weight = _WEIGHTS[model.vocabulary.knows_well(decoded_as)]
    return weight * (_WIDER if model.dimensions.width > _TUNED_WIDTH else 1)


class Scorers:
    def __init__(
        self, model: Whisper, pieces: Pieces, options: TextOptions, tuned: Mapping[str, float]
    ) -> None:
        self._model, self._pieces, self._options, self._tuned = model, pieces, options, tuned
        self._keywords = _keywords(tuple(options.keywords), pieces) if options.keywords else None
        self._listed: Predictor | None = None

    def fusion(self, language: str, decoded_as: str, choice: Choice, raters: Sequence[Rater] = ()) -> Fusion:
        """`raters` stand in for the chosen mixtures."""
        weight = self._options.weight or self._tuned.get(base_language(language))
        weight = weight or default_weight(self._model, decoded_as)
        weight = min(choice.trust * weight, max(weight, _MOST_BY_TRUST))
        contenders = [self._with_keywords(each) for each in raters or [m.predictor for m in choice.mixtures]]
        new_words = _NEW_WORDS[self._model.vocabulary.knows_well(decoded_as)]
        return Fusion(contenders, choice.costs, weight, new_words, self._pieces)

    def scorer(self, fusion: Fusion | None) -> Scorer | None:
        return Together(self._keywords, fusion) if self._keywords and fusion else fusion or self._keywords

    def score(self, scorer: Scorer, text: str) -> float:
        """What a whole text earns."""
        state, total = scorer.start(), 0.0
        for token in (*self._pieces.vocabulary.encode(text), self._pieces.vocabulary.end):
            gain, state = scorer.advance(state, token)
            total += gain
        return total

    def _with_keywords(self, rater: Rater) -> Rater:
        """Or the mixture would take them for misspellings."""
        if not self._listed and (terms := sentences(". ".join(self._options.keywords))):
            self._listed = Predictor.trained(terms, order=1)
        if not self._listed:
            return rater
        share = min(_ALL_KEYWORDS_SHARE, _KEYWORD_SHARE * len(self._options.keywords))
        return Blend(((1 - share, rater), (share, self._listed)))
