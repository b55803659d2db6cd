import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from ngram.builders import SIZE, models

from diglot.ngram import prune
from diglot.ngram.arpa_reader import parse_arpa
from diglot.ngram.ranges import RangeModel


def check_ranges(model, history):
    state, ranges, width = model.start(), RangeModel.of(model), model.alphabet.start
    for symbol in history:
        state = model.advance(state, symbol)[1]
    probs = [math.exp(model.advance(state, symbol)[0]) for symbol in range(width)]
    context = ranges.context([model.alphabet.start, *history])
    for low in range(width):
        for high in range(low, width + 1):
            assert ranges.mass(context, low, high) == pytest.approx(sum(probs[low:high]), abs=1e-6)


@given(models, st.lists(st.integers(0, SIZE), max_size=5), st.sampled_from([0, 0.01]))
def test_a_range_has_the_sum_of_its_symbols(model, history, threshold):
    check_ranges(prune(model, threshold), history)


def test_an_ngram_whose_suffix_is_missing():
    arpa = (
        "\\data\\\nngram 1=4\nngram 2=2\nngram 3=1\n"
        "\\1-grams:\n-99 <s> -0.1\n-0.5 </s>\n-0.5 a -0.2\n-0.5 b -0.3\n"
        "\\2-grams:\n-0.3 a b -0.1\n-0.4 b b\n\\3-grams:\n-0.2 a b a\n\\end\\\n"
    )
    check_ranges(parse_arpa(arpa.encode(), "toy").model, [0, 1])
