"""Models of words: a model of integers, and the vocabulary that numbers them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from diglot.errors import OptionError
from diglot.ngram import pruning
from diglot.ngram.arrays import Flags, Floats
from diglot.ngram.mixture import Mixture
from diglot.ngram.model import LOG_ZERO, BackoffModel
from diglot.ngram.selection import ORDER, matching
from diglot.ngram.smoothing import Smoothing, train
from diglot.ngram.text import Text
from diglot.ngram.vocabulary import Vocabulary, joined


@dataclass(frozen=True, slots=True, eq=False)
class WordModel:
    vocabulary: Vocabulary
    model: BackoffModel

    def __post_init__(self) -> None:
        if self.vocabulary.alphabet != self.model.alphabet:
            raise OptionError(
                f"{len(self.vocabulary):,} words cannot name {self.model.alphabet.size:,} symbols"
            )

    @classmethod
    def train(
        cls,
        text: Text,
        order: int = 3,
        smoothing: str = Smoothing.KNESER_NEY,
        vocabulary: Vocabulary | None = None,
    ) -> "WordModel":
        """Words outside `vocabulary`, if one is given, are counted as `<unk>`."""
        vocabulary = text.vocabulary if vocabulary is None else vocabulary
        return cls(vocabulary, train(text.under(vocabulary), order, smoothing))

    def score(self, sentences: Iterable[str]) -> Floats:
        """Each sentence's natural-log probability, its end included. Unknown words score as `<unk>`."""
        return self.model.score(self.vocabulary.encode(sentences))

    def pruned(self, threshold: float = pruning.THRESHOLD) -> "WordModel":
        return WordModel(self.vocabulary, pruning.prune(self.model, threshold))

    def limited(self, size: int) -> "WordModel":
        """Keep the words of highest unigram probability."""
        return self.under(self.vocabulary.best(self.model.unigram_probs(), size))

    def under(self, vocabulary: Vocabulary) -> "WordModel":
        """With other words: those that go add to `<unk>`, and new ones share what it had."""
        numbers = vocabulary.numbers_of(self.vocabulary)
        if len(vocabulary) == len(numbers) and np.array_equal(numbers, np.arange(len(numbers))):
            return self
        return WordModel(vocabulary, pruning.renumber(self.model, numbers, vocabulary.alphabet))


@dataclass(frozen=True, slots=True, eq=False)
class WordMixture:
    vocabulary: Vocabulary
    model: Mixture

    @classmethod
    def of(cls, sources: Sequence[WordModel], weights: Sequence[float] = ()) -> "WordMixture":
        """Mix models on all their words together. The weights are equal if none are given."""
        vocabulary = joined(source.vocabulary for source in sources)
        return cls(vocabulary, Mixture([source.under(vocabulary).model for source in sources], weights))

    @property
    def weights(self) -> Sequence[float]:
        return self.model.weights

    def fitted(self, validation: Text) -> "WordMixture":
        """With the weights of least perplexity on this text. Words that no source knows have no say."""
        sequences = validation.under(self.vocabulary)
        if (sequences.symbols == sequences.alphabet.unknown).all():
            raise OptionError("the models know no word of the text, so it cannot choose their weights")
        return WordMixture(self.vocabulary, self.model.fitted(sequences, known_events(self, validation)))

    def score(self, sentences: Iterable[str]) -> Floats:
        return self.model.score(self.vocabulary.encode(sentences))

    def merged(self) -> WordModel:
        return WordModel(self.vocabulary, self.model.merged())


def known_events(model: WordModel | WordMixture, text: Text) -> Flags:
    """Which of the text's words and ends the model can predict. A mere list of words has no ends."""
    possible = model.model.unigram_probs() > 2 * np.exp(LOG_ZERO)
    possible[model.vocabulary.alphabet.unknown] = False
    return np.asarray(possible[text.under(model.vocabulary).events()])


def matching_sentences(source: Text, target: Text, share: float | None = None, order: int = ORDER) -> Flags:
    """Mark the best `share` of the source's sentences, or else all that are more like `target`."""
    return matching(source.under(target.vocabulary), target.sequences, share, order)
