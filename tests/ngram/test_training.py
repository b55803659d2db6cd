import math
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ngram.builders import SIZE, assert_sums_to_one, contexts, distribution, models, prob, prose, texts

from diglot.errors import OptionError
from diglot.ngram import Sequences, Smoothing, Text, Vocabulary, WordModel, perplexity, train
from diglot.ngram.smoothing import good_turing_discounts, kneser_ney_discounts

THREE = ["a b", "a b", "a c"]


@pytest.mark.parametrize(
    ("gram", "expected"),
    [
        # a, b and c follow one word each, and </s> two. Discounts of 0.5 and 1 free half, for five symbols.
        ("a", 0.5 / 5 + 0.1),
        ("</s>", 1 / 5 + 0.1),
        ("<unk>", 0.1),
        ("<s> a", (3 - 1.5) / 3 + 0.5 * 0.2),
        ("a b", (2 - 1) / 3 + 0.5 * 0.2),
        ("a c", (1 - 0.5) / 3 + 0.5 * 0.2),
        ("a </s>", 0.5 * 0.3),
    ],
)
def test_kneser_ney_on_paper(gram, expected):
    assert prob(WordModel.train(Text.of(THREE), 2), gram) == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize(
    ("gram", "expected"),
    [
        # Of nine events, each of the four seen symbols gives up a half.
        ("a", 2.5 / 9),
        ("<unk>", 2 / 9),
        ("a b", 1.5 / 3),
        ("a c", 0.5 / 3),
        ("a a", (1 / 3) / (1 - 1.5 / 9 - 0.5 / 9) * 2.5 / 9),
    ],
)
def test_katz_on_paper(gram, expected):
    assert prob(WordModel.train(Text.of(THREE), 2, "good-turing"), gram) == pytest.approx(expected, rel=1e-6)


def test_kneser_ney_discounts_on_paper():
    # Y = 8 / (8 + 2·4), and each count is half as common as the one before.
    counts = np.repeat([1, 2, 3, 4, 50], [8, 4, 2, 1, 3])
    assert kneser_ney_discounts(counts) == pytest.approx([0, 1 - 2 / 4, 2 - 3 / 4, 3 - 4 / 4])


def test_good_turing_on_paper():
    # With the end, 12 symbols come once, 4 twice, 2 three times and one 9 times. The limit falls to 2,
    # where 3·2/12 = 0.5 is trusted, so 1 becomes (2·4/12 - 0.5) / 0.5 and 2 becomes (3·2/4 - 1) / 0.5.
    counts = [1] * 11 + [2] * 4 + [3] * 2 + [9]
    model = train(Sequences.of([np.repeat(range(18), counts)], 18), 1, "good-turing")

    assert model.unigram_probs()[[0, 11, 15, 17]] == pytest.approx(np.array([1 / 3, 1, 3, 9]) / 35)
    assert model.unigram_probs()[model.alphabet.unknown] == pytest.approx(12 / 35)  # Turing's n₁ / N


def test_good_turing_trusts_counts_above_five():
    n = [600, 200, 100, 60, 40, 30]
    expected = [r - ((r + 1) * n[r] / n[r - 1] - r * 0.3) / 0.7 for r in range(1, 6)]
    assert good_turing_discounts(np.repeat(range(1, 7), n)) == pytest.approx([0, *expected, 0])


def textbook_kneser_ney(text, order, alphabet):
    padded = [(alphabet.start, *sequence, alphabet.end) for sequence in text]
    raw = Counter(
        s[i - n : i] for s in padded for i in range(2, len(s) + 1) for n in range(1, min(order, i) + 1)
    )
    followers = Counter(gram[1:] for gram in raw)
    counts = {g: c if len(g) == order or g[0] == alphabet.start else followers[g] for g, c in raw.items()}

    def estimate(context):
        lower = estimate(context[1:]) if context else np.full(alphabet.start, 1 / alphabet.start)
        own = np.array([counts.get((*context, symbol), 0) for symbol in range(alphabet.start)])
        if not own.any():
            return lower
        peers = np.array([c for g, c in counts.items() if len(g) == len(context) + 1])
        taken = kneser_ney_discounts(peers)[np.minimum(own, 3)]
        return (own - taken + taken.sum() * lower) / own.sum()

    return estimate


@given(texts, st.integers(1, 4))
def test_kneser_ney_is_the_textbook_recursion(text, order):
    model = train(Sequences.of(text, SIZE), order)
    estimate = textbook_kneser_ney(text, order, model.alphabet)
    for context in list(contexts(model.alphabet, order - 1))[::3]:
        np.testing.assert_allclose(distribution(model, context), estimate(context), rtol=1e-5)


@given(models)
def test_every_context_sums_to_one(model):
    assert_sums_to_one(model)
    assert min(distribution(model, context).min() for context in contexts(model.alphabet, 2)) > 1e-9


@pytest.mark.parametrize("smoothing", Smoothing)
@pytest.mark.parametrize("order", [1, 3, 9])
@pytest.mark.parametrize(
    "sentences", [["bo día"] * 20_000, ["bo día", "boa tarde", "boa noite a todos", "ata logo"]]
)
def test_tiny_and_repeated_texts_give_usable_models(sentences, order, smoothing):
    model = WordModel.train(Text.of(sentences), order, smoothing)
    seen, reversed_, unknown = model.score(["bo día", "día bo", "bo mencer"])

    assert_sums_to_one(model.model, 2)
    assert min(seen, reversed_, unknown) > -50
    assert order == 1 or seen > max(reversed_, unknown)


@pytest.mark.parametrize("smoothing", Smoothing)
def test_context_helps_on_text_that_has_it(smoothing):
    text, test = Text.of(prose(4000, 0)), Text.of(prose(300, 1))
    one, two = (perplexity(WordModel.train(text, order, smoothing), test).value for order in (1, 2))
    assert two < 0.8 * one


def test_words_outside_a_limited_vocabulary_are_counted_as_unknown():
    text = Text.of(["c a b", "a b", "a d"])
    limited = WordModel.train(text, 2, vocabulary=text.commonest(2))
    written_out = WordModel.train(Text.of(["<unk> a b", "a b", "a <unk>"]), 2)

    assert limited.vocabulary.words == ["a", "b"]
    assert limited.score(["c a", "b zz"]) == pytest.approx(written_out.score(["c a", "b zz"]))


def test_a_given_word_that_the_text_lacks_is_known():
    model = WordModel.train(Text.of(THREE), 2, vocabulary=Vocabulary.of(["a", "b", "c", "z"]))
    assert prob(model, "z") == pytest.approx(0.5 / 6)


@given(models, texts)
def test_stepping_agrees_with_batch_scoring(model, text):
    expected = []
    for sequence in text:
        state, total = model.start(), 0.0
        for symbol in sequence:
            scores, states = model.advance_many(state, range(SIZE + 1))
            log_prob, state = model.advance(state, symbol)
            assert (log_prob, state) == (scores[symbol], states[symbol])
            total += log_prob
        expected.append(total + model.finish(state))

    repeats = 1 + 3000 // len(text)  # past the size of the blocks that are scored together
    sequences = Sequences.of(text, SIZE).take(np.arange(repeats * len(text)) % len(text))
    np.testing.assert_allclose(model.score(sequences), expected * repeats, atol=1e-9)


def test_states_are_equal_when_the_model_cannot_tell_histories_apart():
    model = train(Sequences.of([[50_000, 7, 9], [3, 7, 9]], 51_865), 2)
    one, other = (
        model.advance(model.advance(model.start(), first)[1], np.int32(7))[1] for first in (50_000, 3)
    )
    assert {one: "kept"}[other] == "kept"
    assert math.exp(model.advance(one, 9)[0]) > 0.5


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: train(Sequences.of([[]], 3)), "empty"),
        (lambda _: train(Sequences.of([[1]], 3), 0), "order must be"),
        (lambda _: train(Sequences.of([[1]], 3), 2, "laplace"), "unknown smoothing"),
        (lambda _: Sequences.of([[4]], 3), "outside"),
        (lambda _: Sequences.of([[-1]], 3), "outside"),
        (lambda _: Sequences.of([[0.5]], 3), "integers"),
        (lambda model: model.advance(model.start(), -1), "outside"),
        (lambda model: model.advance_many(model.start(), [0, 6]), "outside"),
        (lambda model: model.score(Sequences.of([[1]], 2)), "3 symbols"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(OptionError, match=message):
        call(train(Sequences.of([[0, 1]], 3)))


def test_training_on_integers_does_not_import_numba():
    code = (
        "import sys; from diglot.ngram import *;"
        "[train(Sequences.of([[0, 1]], 2), 3, smoothing) for smoothing in Smoothing];"
        "print('numba' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True).stdout == b"False\n"
