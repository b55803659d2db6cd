"""Building the universal mixture and one for each condition, as Dieguez-Tirado and others did.

Weights are fitted on held-back text. The models are then trained again with that text put back.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from diglot import ngram
from diglot.ngram import Text, WordMixture, WordModel
from diglot.ngram.arrays import Floats
from diglot.ngram.vocabulary import joined
from diglot.ngram.words import known_events
from diglot.text.components import Component, components_of, hold_back
from diglot.text.conditions import LEAST_WORDS, Condition, Source
from diglot.text.fusion import Costs
from diglot.text.library import About, Adapted, Library
from diglot.text.options import Recipe
from diglot.text.pieces import Pieces
from diglot.text.predictor import Predictor, Speller
from diglot.text.retrieval import Passages

FILTERED = "similar text of other sources"

_OWN_SHARE = 0.08  # divided among a condition's own sources whatever EM says: the user gave them for a reason
_NEGLIGIBLE = 0.003
_SPELLED_WORDS = 200_000
_TELLING_WORDS = 50  # figures on fewer held-back words would be chance
_SAMPLED_WORDS = 3000
_NOVELTY_BEYOND_UNKNOWN, _MOST_NOVELTY = 0.12, 0.6
# As shares of the blind cost of a letter. Speech is never as predictable as repetitive text is.
_LEAST_USUAL, _UNTESTED_MODEL, _UNTESTED_TEXT = 0.45, 0.5, 0.8


@dataclass(frozen=True, slots=True)
class Fit:
    """A mixture, with figures on held-back text if there was enough. The universal one has no condition."""

    condition: Condition | None
    words: int
    weights: dict[str, float]
    perplexity: float | None = None
    universal_perplexity: float | None = None  # on the same text, and the words that both know
    coverage: float | None = None  # the share of that text's words that it knows


@dataclass(frozen=True, slots=True)
class _Weighed:
    own: Sequence[Component]
    weights: dict[Component, float]
    trial: WordMixture  # of the models that have not seen the held-back text
    testing: Sequence[str]


def build(
    sources: Sequence[Source], recipe: Recipe, pieces: Pieces, progress: Callable[[float], None]
) -> tuple[Library, list[Fit]]:
    """`progress` is told the share of the work that is done."""
    builder = _Builder(sources, recipe, pieces)
    conditions = list(dict.fromkeys(component.condition for component in builder.components))
    universal, mixtures, fits = builder.weighed(conditions), [], []
    for done, condition in enumerate(conditions if len(conditions) > 1 else ()):
        progress((done + 1) / (len(conditions) + 2))
        weighed = builder.weighed([condition], builder.filtered(condition))
        mixtures.append(builder.finished(condition, weighed))
        fits.append(builder.fit(condition, weighed, universal))
    progress(len(conditions) / (len(conditions) + 1))
    whole = builder.finished(reduce(Condition.joined, conditions), universal)
    fits.insert(0, builder.fit(None if mixtures else conditions[0], universal, universal))
    return Library(mixtures or [whole], whole, Passages.of(sources)), fits


class _Builder:
    def __init__(self, sources: Sequence[Source], recipe: Recipe, pieces: Pieces) -> None:
        self._recipe, self._pieces = recipe, pieces
        self.components = components_of(sources, recipe.order or _order_for(sources), recipe.smoothing)
        self._held = hold_back(self.components)
        self._trials = {component: component.without(self._held) for component in self.components}
        self._all = WordMixture.of([trial.model for trial in self._trials.values()])

    def filtered(self, condition: Condition) -> Component | None:
        """What resembles a condition in the other sources of its languages."""
        own, others = list[str](), list[str]()
        for trial in self._trials.values():
            if trial.condition.speaks(*condition.languages):
                (own if trial.condition == condition else others).extend(trial.sentences)
        if min(len(own), len(others)) < LEAST_WORDS / 10:
            return None
        chosen = np.flatnonzero(ngram.matching_sentences(Text.of(others), Text.of(own)))
        like = self.components[0]
        sentences = [others[index] for index in chosen]
        return Component(FILTERED, condition, 0, like.order, like.smoothing, sentences) if sentences else None

    def weighed(self, conditions: Sequence[Condition], extra: Component | None = None) -> _Weighed:
        components, models = list(self.components), list(self._all.model.models)
        vocabulary = self._all.vocabulary
        if extra:
            components.append(extra)
            models.append(extra.model.under(vocabulary).model)
        own = [component for component in self.components if component.condition in conditions]
        fitting = [sentence for condition in conditions for sentence in self._held.fitting[condition]]
        weights: Floats = np.array([math.sqrt(each.words) * (each in own) for each in components])
        if fitting:
            text, equal = Text.of(fitting), WordMixture(vocabulary, ngram.Mixture(models))
            weights = np.array(equal.model.fitted(text.under(vocabulary), known_events(equal, text)).weights)
        weights = weights / weights.sum() * (weights > _NEGLIGIBLE * weights.sum()) * (1 - _OWN_SHARE)
        weights += [_OWN_SHARE / len(own) * (each in own) for each in components]
        mixture = ngram.Mixture(models, weights.tolist())
        testing = [sentence for condition in conditions for sentence in self._held.testing[condition]]
        return _Weighed(
            own,
            {each: weight for each, weight in zip(components, mixture.weights, strict=True) if weight},
            WordMixture(vocabulary, mixture),
            testing if len(" ".join(testing).split()) >= _TELLING_WORDS else [],
        )

    def fit(self, condition: Condition | None, weighed: _Weighed, universal: _Weighed) -> Fit:
        words, weights = sum(each.words for each in weighed.own), defaultdict[str, float](float)
        for component, weight in weighed.weights.items():
            weights[component.name] += weight
        if not weighed.testing:
            return Fit(condition, words, dict(weights))
        text, pair = Text.of(weighed.testing), (weighed.trial, universal.trial)
        own, other = (ngram.perplexity(mixture, text, pair).value for mixture in pair)
        return Fit(condition, words, dict(weights), own, other, 1 - self._unknown_rate(weighed))

    def finished(self, condition: Condition, weighed: _Weighed) -> Adapted:
        mixture = WordMixture.of([each.model for each in weighed.weights], list(weighed.weights.values()))
        model = mixture.merged()
        if size := self._recipe.vocabulary_size:
            model = model.limited(size)
        model = model.pruned(self._recipe.prune)
        # Held-back words stay out, so that they show what a new word costs.
        spelled = joined(self._trials[each].model.vocabulary for each in weighed.own)
        speller = Speller.of(spelled.words[:_SPELLED_WORDS])
        unknown = self._unknown_rate(weighed) if weighed.testing else 0.1
        novelty = min(_MOST_NOVELTY, unknown + _NOVELTY_BEYOND_UNKNOWN)
        about = About(
            condition, sum(each.words for each in weighed.own), novelty, self._costs(weighed, model, speller)
        )
        return Adapted(about, Predictor.of(model).arrays, speller.arrays)

    def _unknown_rate(self, weighed: _Weighed) -> float:
        vocabulary = joined(self._trials.get(each, each).model.vocabulary for each in weighed.weights)
        if size := self._recipe.vocabulary_size:
            probs = weighed.trial.model.unigram_probs()[weighed.trial.vocabulary.numbers_of(vocabulary)]
            vocabulary = vocabulary.best(probs, size)
        return float(np.mean(vocabulary.encode(weighed.testing).symbols == len(vocabulary)))

    def _costs(self, weighed: _Weighed, model: WordModel, speller: Speller) -> Costs:
        words = " ".join(weighed.testing).split()[:: 1 + len(weighed.testing) // 200] or _sampled(model)
        sample = " " + " ".join(words)
        shares = np.array(list(Counter(sample).values())) / len(sample)
        blind = float(-shares @ np.log(shares))
        usual = blind * (_UNTESTED_MODEL if any(each.given for each in weighed.own) else _UNTESTED_TEXT)
        if weighed.testing:
            usual = _letter_cost(weighed.trial, weighed.testing, speller)
        return Costs(max(usual, _LEAST_USUAL * blind), blind, self._pieces.rarity(sample) / len(sample))


def _letter_cost(mixture: WordMixture, sentences: Sequence[str], speller: Speller) -> float:
    """Nats a letter, with unknown words spelled out and the ends of sentences free."""
    sequences, words = mixture.vocabulary.encode(sentences), " ".join(sentences).split()
    log_probs = mixture.model.event_log_probs(sequences)[sequences.events() != sequences.alphabet.end]
    unknown = sequences.symbols == sequences.alphabet.unknown
    for index in np.flatnonzero(unknown):
        log_probs[index] = math.log(unknown.mean() * speller.whole(words[index]))
    return -float(log_probs.sum()) / sum(len(word) + 1 for word in words)


def _sampled(model: WordModel) -> list[str]:
    """Words, each about as often as the model expects it."""
    vocabulary = model.vocabulary
    totals, words = np.cumsum(model.model.unigram_probs()[: len(vocabulary)]), vocabulary.words
    return [words[index] for index in np.searchsorted(totals, np.linspace(0, totals[-1], _SAMPLED_WORDS))]


def _order_for(sources: Sequence[Source]) -> int:
    """Where a character is a word, three reach too short a way."""
    words = sum(source.words for source in sources if source.text)
    return 4 if sum(len(source.text) for source in sources) < 2.5 * words else 3
