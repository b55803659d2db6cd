"""How well models of words predict a text."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from diglot.errors import OptionError
from diglot.ngram.text import Text
from diglot.ngram.words import WordMixture, WordModel, known_events


@dataclass(frozen=True, slots=True)
class Perplexity:
    """Events are words and ends of sentences. Unknown words are counted but not scored, as in SRILM."""

    sentences: int
    words: int
    unknown_words: int
    events: int
    log_prob: float  # natural, summed over the events

    @property
    def value(self) -> float:
        with np.errstate(over="ignore"):
            return float(np.exp(-self.log_prob / self.events))

    @property
    def unknown_rate(self) -> float:
        return self.unknown_words / self.words

    def __add__(self, other: "Perplexity") -> "Perplexity":
        """The figures of both texts together."""
        return Perplexity(*(getattr(self, name) + getattr(other, name) for name in self.__slots__))


def perplexity(
    model: WordModel | WordMixture, text: Text, shared_with: Sequence[WordModel | WordMixture] = ()
) -> Perplexity:
    """Score the words that the model knows, and that those it is `shared_with` know too.

    A model that knows fewer words is spared the hardest, so only figures on shared words can be compared.
    """
    if not len(text):
        raise OptionError("there is nothing to score: the text has no words")
    sequences = text.under(model.vocabulary)
    known = known_events(model, text)
    counted = np.logical_and.reduce([known, *(known_events(other, text) for other in shared_with)])
    if not counted.any():
        raise OptionError("there is nothing to score: no word of the text is known")
    return Perplexity(
        sentences=len(sequences),
        words=len(sequences.symbols),
        unknown_words=int(np.count_nonzero(~known & (sequences.events() != sequences.alphabet.end))),
        events=int(np.count_nonzero(counted)),
        log_prob=float(model.model.event_log_probs(sequences)[counted].sum()),
    )
