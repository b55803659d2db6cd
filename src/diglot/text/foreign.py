"""Folding a model that another toolkit trained, whose words have their own case and punctuation."""

import numpy as np

from diglot.errors import DataError
from diglot.ngram import Vocabulary, WordModel
from diglot.ngram.arrays import Floats, Integers
from diglot.ngram.backoff import balanced
from diglot.ngram.model import log_of
from diglot.ngram.trie import from_rows
from diglot.text.folding import sentences

_DROPPED = -1
_LEAST_END = 0.01


def folded_model(model: WordModel, name: str) -> WordModel:
    """Spellings that fold alike become one word, and their n-grams are averaged by how common each is.

    A word that folds into several, like `l'home`, gives its unigram to each and loses its longer n-grams.
    """
    parts = [" ".join(sentences(word)).split() for word in model.vocabulary.words]
    vocabulary = Vocabulary.of(word for words in parts for word in words)
    if not len(vocabulary):
        raise DataError(f"{name}: the model has no words")
    number, alphabet = {word: index for index, word in enumerate(vocabulary.words)}, vocabulary.alphabet
    own = model.model.unigram_probs()
    unigrams = np.zeros(alphabet.width)
    np.add.at(
        unigrams,
        [number[word] for words in parts for word in words],
        np.repeat(own[: len(parts)], list(map(len, parts))),
    )
    unigrams[alphabet.end] = max(own[model.vocabulary.alphabet.end], _LEAST_END * unigrams.sum())
    table = [number[words[0]] if len(words) == 1 else _DROPPED for words in parts]
    rows, joints = _ngrams(model, np.array([*table, _DROPPED, alphabet.end, alphabet.start]))
    trie, nodes = from_rows(alphabet, [np.arange(alphabet.width)[:, None], *rows[1:]])
    nodes[0] = rows[0][:, 0] + 1
    joint = np.bincount(np.concatenate(nodes), np.concatenate(joints), len(trie))
    probs = np.ones(len(trie))
    probs[trie.level(1)] = unigrams / unigrams.sum()
    for order in range(2, trie.order + 1):
        probs[trie.level(order)] = joint[trie.level(order)] / (joint[trie.parents(order)] + 1e-300)
    return WordModel(vocabulary, balanced(trie, log_of(probs)))


def _ngrams(model: WordModel, table: Integers) -> tuple[list[Integers], list[Floats]]:
    """By order, the n-grams that stay, in their new symbols, and how likely each is as a whole."""
    trie, probs = model.model.trie, np.exp(model.model.log_probs, dtype=np.float64)
    probs[0], probs[trie.alphabet.start + 1] = 1, 1
    every, rows, joints = np.zeros((1, 0), np.int64), [], []
    for order in range(1, trie.order + 1):
        level, parents = trie.level(order), trie.parents(order)
        every = np.column_stack([every[parents - trie.starts[order - 1]], table[trie.symbols(order)]])
        probs[level] *= probs[parents]
        kept = (every != _DROPPED).all(axis=1)
        rows.append(every[kept])
        joints.append(probs[level][kept])
    return rows, joints
