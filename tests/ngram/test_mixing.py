import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ngram.builders import SIZE, assert_sums_to_one, distribution, models, prob, prose, texts, toy_model
from scipy.optimize import minimize

from diglot.errors import OptionError
from diglot.ngram import Mixture, Sequences, Text, WordMixture, WordModel, em_weights, perplexity, train

mixtures = st.lists(st.tuples(models, st.floats(0.01, 1)), min_size=1, max_size=3).map(
    lambda pairs: Mixture(*zip(*pairs, strict=True))
)


def test_em_weights_on_paper():
    # Three events in four are the first model's favourite: 0.9·w + 0.1·(1 - w) = 3/4.
    weights = em_weights(np.log([[0.9, 0.9, 0.9, 0.1], [0.1, 0.1, 0.1, 0.9]]))
    assert weights == pytest.approx([0.8125, 0.1875], abs=1e-4)


def test_em_finds_the_optimum_that_a_general_solver_finds():
    probs = np.random.default_rng(0).random((4, 500)) ** [[1], [2], [3], [30]]

    def cost(weights):
        return -np.log(weights @ probs).mean()

    total = {"type": "eq", "fun": lambda weights: weights.sum() - 1}
    best = minimize(cost, np.full(4, 0.25), bounds=[(0, 1)] * 4, constraints=total, tol=1e-12)
    assert cost(em_weights(np.log(probs))) == pytest.approx(best.fun, abs=1e-5)


def test_fitting_recovers_the_shares_of_two_languages():
    sources = [WordModel.train(Text.of(prose(1500, 0, 50, prefix)), 1, "good-turing") for prefix in "ge"]
    validation = Text.of(prose(900, 1, 50, "g") + prose(300, 2, 50, "e") + ["nobody knows these"])
    assert WordMixture.of(sources).fitted(validation).weights == pytest.approx([0.75, 0.25], abs=0.02)


def test_merging_on_paper():
    first = toy_model({"a": 0.5, "b": 0.25, "</s>": 0.25, "a b": 0.7}, {"a": 0.4})
    second = toy_model({"a": 0.1, "b": 0.5, "</s>": 0.4})
    mixture = WordMixture.of([first, second], [3, 1])
    merged = mixture.merged()

    assert [prob(mixture, "a b"), prob(merged, "a b")] == pytest.approx([0.75 * 0.7 + 0.25 * 0.5] * 2)
    assert prob(mixture, "a a") == pytest.approx(0.75 * 0.4 * 0.5 + 0.25 * 0.1)
    assert prob(merged, "a a") == pytest.approx((1 - 0.65) / (1 - 0.3125) * 0.4)


def test_words_that_a_source_lacks_share_its_unknown_word():
    first = toy_model({"a": 0.5, "<unk>": 0.3, "</s>": 0.2})
    second = toy_model({"b": 0.4, "c": 0.2, "<unk>": 0.2, "</s>": 0.2})
    mixture = WordMixture.of([first, second])

    assert prob(mixture, "a") == pytest.approx((0.5 + 0.2 / 2) / 2)
    assert prob(mixture, "b") == pytest.approx((0.3 / 3 + 0.4) / 2)
    assert prob(mixture, "<unk>") == pytest.approx((0.3 / 3 + 0.2 / 2) / 2)


@given(mixtures)
def test_every_context_sums_to_one(mixture):
    assert_sums_to_one(mixture, 2)
    assert_sums_to_one(mixture.merged())


@given(texts, texts)
def test_every_context_sums_to_one_with_different_vocabularies(first, second):
    sources = [
        WordModel.train(Text.of(" ".join(words[symbol] for symbol in sequence) for sequence in text))
        for text, words in ((first, ["a", "b", "c", "a", "<unk>"]), (second, ["c", "d", "e", "e", "<unk>"]))
    ]
    assert_sums_to_one(WordMixture.of(sources).model, 2)
    assert_sums_to_one(WordMixture.of(sources).merged().model, 2)


@given(texts, texts)
def test_merging_is_exact_on_the_text_of_a_source(first, second):
    seen = Sequences.of(first, SIZE)
    mixture = Mixture([train(seen), train(Sequences.of(second, SIZE), 2, "good-turing")], [0.3, 0.7])
    np.testing.assert_allclose(
        mixture.merged().event_log_probs(seen), mixture.event_log_probs(seen), atol=1e-5
    )


@given(mixtures, texts)
def test_stepping_is_the_weighted_sum(mixture, text):
    state, total, context = mixture.start(), 0, [mixture.alphabet.start]
    for symbol in text[0]:
        expected = np.dot(mixture.weights, [distribution(model, context)[symbol] for model in mixture.models])
        assert mixture.advance_many(state, [0, symbol])[1][1] == mixture.advance(state, symbol)[1]
        log_prob, state = mixture.advance(state, symbol)
        assert math.exp(log_prob) == pytest.approx(expected)
        total, context = total + log_prob, [*context, symbol]
    assert mixture.score(Sequences.of(text, SIZE))[0] == pytest.approx(total + mixture.finish(state))


def test_perplexity_on_paper():
    large = toy_model({"a": 0.5, "b": 0.125, "<unk>": 0.125, "</s>": 0.25})
    small = toy_model({"a": 0.25, "<unk>": 0.5, "</s>": 0.25})
    text = Text.of(["a b zz", "a"])
    own, shared = perplexity(large, text), perplexity(large, text, [small])

    assert (own.sentences, own.words, own.unknown_rate, own.events) == (2, 4, 0.25, 5)
    assert own.value == pytest.approx(2 ** ((1 + 3 + 2 + 1 + 2) / 5))
    assert shared.value == pytest.approx(2 ** ((1 + 2 + 1 + 2) / 4))
    assert (own + shared).value == pytest.approx(2 ** (15 / 9))
    assert perplexity(small, text).unknown_rate == 0.5


def test_a_list_of_words_is_not_blamed_for_ends_of_sentences():
    assert perplexity(toy_model({"a": 0.5, "b": 0.5}), Text.of(["a b a"])).value == pytest.approx(2)


@pytest.mark.parametrize("weights", [[1], [0, 0], [-1, 2], [math.nan, 1], [math.inf, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(OptionError, match="weights"):
        Mixture([train(Sequences.of([[0]], 1))] * 2, weights)


def test_weights_are_not_fitted_on_text_that_no_model_knows():
    with pytest.raises(OptionError, match="no word"):
        WordMixture.of([WordModel.train(Text.of(["a b"]))] * 2).fitted(Text.of(["A B"]))
