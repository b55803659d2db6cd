import gzip
import math
import tracemalloc

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given
from ngram.builders import SIZE, TOY_ARPA, contexts, distribution, models, prob, prose, toy_model

from diglot.errors import FormatError
from diglot.ngram import Sequences, Text, Vocabulary, WordModel, load, load_symbols, save, train
from diglot.ngram.arpa_reader import parse_arpa
from diglot.ngram.arpa_writer import render_arpa

SENTENCES = ["sí non", "non sí", "sí quizais"]
LOG10_SCORES = [-0.1 - 0.4 - 0.25, (-0.2 - 0.7) - 0.5 + (-0.3 - 0.6), -0.1 + (-0.3 - 1.0) - 0.6]
NAMES = ["m.arpa", "m.arpa.gz", "m.safetensors"]


@pytest.fixture
def opened(tmp_path):
    def open_(content):
        (tmp_path / "m").write_bytes(content.encode() if isinstance(content, str) else content)
        return load(tmp_path / "m")

    return open_


@pytest.mark.parametrize("name", NAMES)
def test_one_toy_model_checks_every_form(opened, tmp_path, name):
    save(opened(TOY_ARPA), tmp_path / name)
    assert load(tmp_path / name).score(SENTENCES) / math.log(10) == pytest.approx(LOG10_SCORES)


VARIANTS = {
    "gzip": gzip.compress(TOY_ARPA.encode(), mtime=0),
    "crlf": TOY_ARPA.replace("\n", "\r\n"),
    "cr": TOY_ARPA.replace("\n", "\r"),
    "bom": TOY_ARPA.encode("utf-8-sig"),
    "utf-16": TOY_ARPA.encode("utf-16"),
    "spaces": TOY_ARPA.replace("\t", "   ").replace("\n", " \n").replace("=", " =  "),
    "no empty lines": TOY_ARPA.replace("\n\n", "\n").strip(),
    "many empty lines": TOY_ARPA.replace("\n", "\n\n"),
    "title and notes": f"Made from the news\n\n{TOY_ARPA}The end\n",
    "upper case": TOY_ARPA.replace("<unk>", "<UNK>").replace("gram", "GRAM").replace("\\end", "\\END"),
    "other numbers": TOY_ARPA.replace("-0.25", "-2.5E-1")
    .replace("-99", "-inf")
    .replace("\tnon\n", "\tnon\t0\n"),
    "unsorted": TOY_ARPA.replace("-0.1\t<s> sí\n-0.4\tsí non", "-0.4\tsí non\n-0.1\t<s> sí"),
    "empty order": TOY_ARPA.replace("2=3", "2=3\nngram 3=0"),
}


@pytest.mark.parametrize("variant", VARIANTS)
def test_arpa_as_it_is_really_saved(opened, variant):
    assert opened(VARIANTS[variant]).score(SENTENCES) / math.log(10) == pytest.approx(LOG10_SCORES)


def test_no_unknown_word(opened):
    model = opened(TOY_ARPA.replace("-1.0\t<unk>\n", "").replace("1=5", "1=4"))
    assert model.score(["sí non", "quizais"]) / math.log(10) == pytest.approx([-0.75, -0.2 - 100 - 0.6])


def test_unigrams_only_and_words_that_look_like_numbers(opened):
    model = opened("\\data\\\nngram 1=3\n\\1-grams:\n-0.5 -0.5\n-1 nan\n-0.25 </s>\n\\end\\")
    assert model.score(["-0.5 nan"]) / math.log(10) == pytest.approx([-1.75])


def test_ngrams_whose_context_or_suffix_is_missing():
    model = toy_model(
        {"a": 0.5, "b": 0.3, "c": 0.2, "c a": 0.9, "a b c": 0.8}, {"a": 0.5, "b": 0.25, "c": 0.2}
    )
    grams = ["a b c", "a b", "a b a", "b c", "a b c a"]
    assert [prob(model, gram) for gram in grams] == pytest.approx([0.8, 0.15, 0.125, 0.05, 0.9])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "m: the file is empty"),
        ("bo día\n", "not a language model"),
        (b"\x89PNG\0\0", "not UTF-8"),
        (TOY_ARPA[:-20], r"m:15: the file ends before .* cut short"),
        (gzip.compress(TOY_ARPA.encode(), mtime=0)[:-12], "cut short"),
        (TOY_ARPA.replace("2=3", "2=4"), "m:12: the header declares 4 2-grams, but there are 3"),
        (TOY_ARPA.replace("ngram 2=3\n", ""), "m:11: the header does not declare"),
        (TOY_ARPA.replace("2=3", "2=three"), "m:3: expected `ngram 2=COUNT`"),
        (TOY_ARPA.replace("-0.4", "-0,4"), "m:14: expected a log-probability"),
        (TOY_ARPA.replace("-0.3", "nan"), "m:9: expected a log-probability"),
        (TOY_ARPA.replace("sí non", "sí"), "m:14: expected a log-probability, 2 words"),
        (TOY_ARPA.replace("-0.4", "0.4"), "m:14: .* above zero"),
        (TOY_ARPA.replace("sí non", "sí si"), "m:14: .* not among the 1-grams"),
        (TOY_ARPA.replace("non </s>", "sí non"), "m:14: .* more than once"),
        ("iARPA\n" + TOY_ARPA, "compile-lm"),
        (safetensors.numpy.save({"weights": np.zeros(2)}), "not an n-gram model"),
    ],
    ids=lambda value: value if len(value) < 60 else "",
)
def test_a_bad_file_gets_its_line_and_cause(opened, content, message):
    with pytest.raises(FormatError, match=message):
        opened(content)


@pytest.mark.parametrize("name", NAMES)
def test_a_file_cut_anywhere_is_refused(opened, tmp_path, name):
    save(opened(TOY_ARPA), tmp_path / name)
    content = (tmp_path / name).read_bytes()
    for length in range(0, len(content) - 1, 3):
        with pytest.raises(FormatError):
            opened(content[:length])


def test_a_mapped_file_with_a_hole_is_refused(opened, tmp_path):
    save(WordModel.train(Text.of(prose(500, 0))), tmp_path / "m.safetensors")
    content = (tmp_path / "m.safetensors").read_bytes()
    hole = len(content) // 20
    for start in range(hole, len(content) - hole, hole):
        with pytest.raises(FormatError, match="damaged"):
            opened(content[:start] + bytes(hole) + content[start + hole :])


@given(models)
def test_arpa_keeps_every_probability(model):
    named = WordModel(Vocabulary.of(["a", "ñ", "\\end\\", "-1"][:SIZE]), model)
    again = parse_arpa(render_arpa(named), "m")

    assert (again.vocabulary.words, again.model.sizes) == (named.vocabulary.words, model.sizes)
    for context in contexts(model.alphabet, 2):
        np.testing.assert_allclose(
            distribution(again.model, context), distribution(model, context), rtol=1e-5
        )


def test_words_longer_than_the_writing_buffer_holds_together():
    sentences = [" ".join(letter * 400_000 for letter in "abcd")]
    model = WordModel.train(Text.of(sentences))
    assert parse_arpa(render_arpa(model), "m").score(sentences) == pytest.approx(
        model.score(sentences), abs=1e-4
    )


def test_a_mapped_model_is_not_read_into_memory_and_outlives_its_file(tmp_path):
    sentences, path = prose(6000, 0), tmp_path / "m.safetensors"
    model = WordModel.train(Text.of(sentences), 4)
    save(model, path)
    load(path).score(sentences[:1])

    tracemalloc.start()
    mapped = load(path)
    mapped.score(sentences[:1])
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    assert peak < path.stat().st_size / 20
    save(mapped.pruned(1), path)
    assert np.array_equal(mapped.score(sentences), model.score(sentences))


def test_a_model_of_integers_is_saved_without_words(tmp_path):
    sequences = Sequences.of([[5, 300, 5], [300]], 512)
    model = train(sequences)
    save(model, tmp_path / "m.safetensors")

    assert np.array_equal(load_symbols(tmp_path / "m.safetensors").score(sequences), model.score(sequences))
    with pytest.raises(FormatError, match="has no words"):
        load(tmp_path / "m.safetensors")
    with pytest.raises(FormatError, match="ARPA needs words"):
        save(model, tmp_path / "m.arpa")
