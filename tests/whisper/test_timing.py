from itertools import combinations, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot.whisper.search import Hypothesis
from diglot.whisper.timing import timed_words, token_edges


def planted(edges):
    attention = np.full((len(edges) - 1, edges[-1]), 1e-4, np.float32)
    for row, (first, last) in zip(attention, pairwise(edges), strict=True):
        row[first:last] = 1
    return attention


def test_planted_edges_are_recovered():
    assert token_edges(planted([0, 7, 8, 30, 42])).tolist() == [0, 7, 8, 30, 42]


@given(st.integers(0, 10_000))
def test_no_other_division_is_better(seed):
    attention = np.random.default_rng(seed).random((3, 7), np.float32)
    gain = np.sqrt(attention / np.linalg.norm(attention, axis=1, keepdims=True))

    def total(edges):
        return sum(row[first:last].sum() for row, (first, last) in zip(gain, pairwise(edges), strict=True))

    best = max(total([0, *cuts, 7]) for cuts in combinations(range(1, 7), 2))
    assert total(token_edges(attention)) == pytest.approx(best, abs=1e-4)


def test_more_tokens_than_frames_still_get_ordered_edges():
    edges = token_edges(np.ones((9, 4), np.float32))

    assert (np.diff(edges) >= 0).all()
    assert (edges[0], edges[-1]) == (0, 4)


@pytest.mark.parametrize(
    "words",
    [
        [" Hello,", " wonderful", " world."],
        [" Dijo:", " ¿cuánto", " l'herba?"],
        [" Il", " dit", " « bonjour »", " hier !"],
        ["龘", "是", "《鱼》。"],
        [" It", " costs", " 3.50", " (roughly)."],
    ],
)
def test_punctuation_and_split_characters_stay_with_their_word(tiny, words):
    tokens = tiny.vocabulary.encode("".join(words))
    hypothesis = Hypothesis(
        tuple(tokens), np.zeros(len(tokens)), planted(range(0, 5 * len(tokens) + 6, 5)), True
    )

    found = timed_words(hypothesis, tiny.vocabulary, seconds=0.1 * len(tokens), frame_s=0.02)

    assert [word.text for word in found] == words
    assert all(a.start < a.end <= b.start for a, b in pairwise(found))


@given(st.text())
def test_any_text_survives_tokenising_as_text(tiny, text):
    tokens = tiny.vocabulary.encode(text + "<|endoftext|>")

    assert max(tokens) < tiny.vocabulary.end
    assert tiny.vocabulary.decode(tokens) == text + "<|endoftext|>"
