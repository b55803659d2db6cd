"""N-gram models over any symbols: training, mixing, pruning, scoring and storage.

The core works on integers (`Sequences`, `BackoffModel`, `Mixture`). Words are a layer above it (`Text`,
`WordModel`, `WordMixture`). Logarithms are natural.
"""

from diglot.ngram.evaluation import Perplexity, perplexity
from diglot.ngram.mixture import Mixture, em_weights
from diglot.ngram.model import BackoffModel
from diglot.ngram.pruning import prune, renumber
from diglot.ngram.selection import cross_entropy_differences, matching
from diglot.ngram.sequences import Alphabet, Sequences
from diglot.ngram.smoothing import Smoothing, train
from diglot.ngram.storage import load, load_symbols, save
from diglot.ngram.text import Text, normalised, read_sentences
from diglot.ngram.vocabulary import Vocabulary
from diglot.ngram.words import WordMixture, WordModel, matching_sentences

__all__ = [
    "Alphabet",
    "BackoffModel",
    "Mixture",
    "Perplexity",
    "Sequences",
    "Smoothing",
    "Text",
    "Vocabulary",
    "WordMixture",
    "WordModel",
    "cross_entropy_differences",
    "em_weights",
    "load",
    "load_symbols",
    "matching",
    "matching_sentences",
    "normalised",
    "perplexity",
    "prune",
    "read_sentences",
    "renumber",
    "save",
    "train",
]
