import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from ngram.builders import SIZE, assert_sums_to_one, contexts, distribution, models, prob, prose, toy_model

from diglot.errors import OptionError
from diglot.ngram import Alphabet, Text, WordModel, matching_sentences, perplexity, prune, renumber
from diglot.ngram.backoff import balanced
from diglot.ngram.pruning import relative_entropies
from diglot.ngram.trie import rebuilt

TOY = {"a": 0.5, "b": 0.25, "</s>": 0.25, "a b": 0.7, "a a": 0.21}, {"a": 0.09 / 0.25}


def test_pruning_on_paper():
    # Without "a a", its 0.21 and the 0.09 of </s> are shared again as 0.2 and 0.1.
    cost = math.expm1(0.5 * (0.21 * math.log(0.21 / 0.2) + 0.09 * math.log(0.09 / 0.1)))
    kept, pruned = toy_model(*TOY).pruned(0.99 * cost), toy_model(*TOY).pruned(1.01 * cost)

    assert (kept.model.sizes[1], pruned.model.sizes[1]) == (2, 1)
    assert [prob(pruned, gram) for gram in ("a b", "a a", "a </s>")] == pytest.approx(
        [0.7, 0.2, 0.1], rel=1e-5
    )


@given(models, st.data())
def test_the_cost_of_an_ngram_is_the_relative_entropy_of_dropping_it(model, data):
    trie, alphabet = model.trie, model.alphabet
    if model.order == 1 or not model.sizes[-1]:
        return
    node = data.draw(st.integers(trie.starts[-2], len(trie) - 1))
    context, at = [], node
    while at := trie.keys[at] >> 32:
        context.insert(0, int(trie.keys[at] & 0xFFFFFFFF))
    smaller, moved = rebuilt(trie, np.arange(len(trie)) != node, np.arange(alphabet.width), alphabet)
    before, after = (
        distribution(own, context) for own in (model, balanced(smaller, model.log_probs[moved >= 0]))
    )
    history = math.prod(
        distribution(model, context[:i])[min(symbol, alphabet.end)] for i, symbol in enumerate(context)
    )
    expected = history * np.sum(before * np.log(before / after))
    assert relative_entropies(model)[node] == pytest.approx(expected, rel=1e-3, abs=1e-6)


@given(models, st.sampled_from([1e-4, 1e-3, 1e-2, 1, math.inf]))
def test_every_context_sums_to_one_after_pruning(model, threshold):
    assert_sums_to_one(prune(model, threshold))


@given(models)
def test_a_threshold_of_zero_changes_nothing(model):
    same = prune(model, 0)
    assert same.sizes == model.sizes
    for context in contexts(model.alphabet, 2):
        np.testing.assert_allclose(distribution(same, context), distribution(model, context), atol=1e-5)


def test_half_of_a_model_goes_at_little_cost():
    model, test = WordModel.train(Text.of(prose(4000, 0)), 3, "good-turing"), Text.of(prose(300, 1))
    smaller = model.pruned(3e-5)
    assert sum(smaller.model.sizes) < sum(model.model.sizes) / 2
    assert perplexity(smaller, test).value < 1.05 * perplexity(model, test).value


def test_limiting_the_vocabulary_on_paper():
    probs = {"a": 0.4, "b": 0.1, "c": 0.2, "<unk>": 0.1, "</s>": 0.2, "a b": 0.3, "a c": 0.56, "b a": 0.7}
    limited = toy_model(probs, {"a": 0.2, "b": 0.5}).limited(2)

    assert (limited.vocabulary.words, limited.model.sizes[1]) == (["a", "c"], 1)
    assert prob(limited, "b") == prob(limited, "<unk>") == pytest.approx(0.2)
    assert prob(limited, "a a") == pytest.approx(0.44 / 0.8 * 0.4)


@given(models, st.permutations(range(6)), st.integers(1, 6))
def test_every_context_sums_to_one_in_another_alphabet(model, numbers, size):
    assert_sums_to_one(renumber(model, np.minimum(numbers[:SIZE], size), Alphabet(size)), 2)


@pytest.mark.parametrize("threshold", [-1, math.nan])
def test_a_senseless_threshold_is_refused(threshold):
    with pytest.raises(OptionError, match="threshold"):
        toy_model(*TOY).pruned(threshold)


@pytest.mark.parametrize("share", [None, 0.1])
def test_filtering_finds_planted_sentences(share):
    def backwards(sentences):  # the same words, so that only their order tells the two kinds apart
        return [" ".join(sentence.split()[::-1]) for sentence in sentences]

    def long(count, seed):
        return [sentence for sentence in prose(4 * count, seed, 100) if sentence.count(" ") > 6][:count]

    source = Text.of(backwards(long(1800, 0)) + long(200, 1))
    chosen = matching_sentences(source, Text.of(long(1000, 2)), share)

    assert chosen[1800:].mean() > 0.8 and chosen[:1800].mean() < 0.03
    assert share is None or chosen.sum() == 200


def test_filtering_finds_galician_among_spanish(corpus):
    spanish, galician, sample = (
        Text.read(corpus / "text" / f"{name}.txt", normalise=True)
        for name in ("es-world-stories", "gl-world-stories", "gl-general")
    )
    both = Text.read(
        *(corpus / "text" / f"{code}-world-stories.txt" for code in ("es", "gl")), normalise=True
    )
    chosen = matching_sentences(both, sample, len(galician) / len(both))
    assert chosen[len(spanish) :].mean() > 0.85
