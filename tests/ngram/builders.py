"""Small models and texts, and slow, plain ways to question them."""

import math
from itertools import product

import numpy as np
from hypothesis import strategies as st

from diglot.ngram import Sequences, Smoothing, train
from diglot.ngram.arpa_reader import parse_arpa

SIZE = 4

TOY_ARPA = """\\data\\
ngram 1=5
ngram 2=3

\\1-grams:
-1.0\t<unk>
-99\t<s>\t-0.2
-0.6\t</s>
-0.5\tsí\t-0.3
-0.7\tnon

\\2-grams:
-0.1\t<s> sí
-0.4\tsí non
-0.25\tnon </s>

\\end\\
"""

texts = st.lists(st.lists(st.integers(0, SIZE), max_size=8), min_size=1, max_size=25).filter(any)
models = st.builds(
    lambda text, order, smoothing: train(Sequences.of(text, SIZE), order, smoothing),
    texts,
    st.integers(1, 4),
    st.sampled_from(Smoothing),
)


def toy_model(probs, backoffs=None):
    """A model of words from plain probabilities, such as {"yes": 0.5, "yes no": 0.8}."""
    orders = [[gram for gram in probs if len(gram.split()) == order] for order in range(1, 9)]
    orders = [grams for grams in orders if grams]
    lines = ["\\data\\", *(f"ngram {order}={len(grams)}" for order, grams in enumerate(orders, 1))]
    for order, grams in enumerate(orders, 1):
        lines.append(f"\\{order}-grams:")
        lines += [f"{math.log10(probs[g])} {g} {math.log10((backoffs or {}).get(g, 1))}" for g in grams]
    return parse_arpa("\n".join([*lines, "\\end\\"]).encode(), "toy")


def state_after(model, context):
    state = model.no_context()
    for symbol in context:
        state = model.advance(state, symbol)[1]
    return state


def prob(named, gram):
    """The probability of the last word after the others."""
    *context, word = map(named.vocabulary.number, gram.split())
    return math.exp(named.model.advance(state_after(named.model, context), word)[0])


def contexts(alphabet, longest):
    """Every run of symbols, seen in training or not, with and without the start before it."""
    for length in range(longest + 1):
        for run in product(range(alphabet.end), repeat=length):
            yield run
            if length < longest:
                yield (alphabet.start, *run)


def distribution(model, context):
    return np.exp(model.advance_many(state_after(model, context), range(model.alphabet.start))[0])


def assert_sums_to_one(model, longest=3):
    sums = [distribution(model, context).sum() for context in contexts(model.alphabet, longest)]
    np.testing.assert_allclose(sums, 1, atol=1e-5)


def prose(count, seed, words=1500, prefix="w"):
    """Sentences with Zipf's frequencies, in which a word hints at the next."""
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, words + 1)
    sentences = []
    for drawn in random.choice(words, (count, 12), p=weights / weights.sum()):
        follows = random.random(11) < 0.4
        drawn[1:][follows] = (drawn[:-1][follows] * 7 + 1) % words
        sentences.append(" ".join(f"{prefix}{word}" for word in drawn[: random.integers(1, 13)]))
    return sentences
