import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot.errors import FormatError, OptionError
from diglot.ngram import Text, Vocabulary, normalised, reading


def spelled(text):
    words, sequences = [*text.vocabulary.words, "<unk>"], text.sequences
    return [[words[symbol] for symbol in sequences.take([i]).symbols] for i in range(len(text))]


@given(st.lists(st.text("ab ñ語\t\r\n\xa0", max_size=60)))
def test_splitting_is_that_of_python(sentences):
    expected = [[word.decode() for word in sentence.encode().split()] for sentence in sentences]
    text = Text.of(sentences)

    assert spelled(text) == [words for words in expected if words]
    assert text.lines.tolist() == [number for number, words in enumerate(expected) if words]
    assert text.vocabulary.encode(sentences).lengths.tolist() == [len(words) for words in expected]


def test_many_words_that_differ_only_in_one_place_stay_apart():
    words = [f"{'x' * before}{number}{'y' * 9}" for number in range(15_000) for before in (0, 7, 15, 30)]
    text = Text.of(words + words)

    assert text.vocabulary.words == words
    assert text.sequences.symbols.tolist() == list(range(len(words))) * 2
    assert "x" * 30 + "15000" + "y" * 9 not in text.vocabulary


def test_marks_that_are_written_out_are_not_words():
    assert spelled(Text.of(["<s> a <unk> </s>", "<s> </s>"])) == [["a", "<unk>"]]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("¿Qué PASÓ, Ana?", "qué pasó ana"),
        ("L’àvia col·labora — diu-m'ho!", "l'àvia col·labora diu-m'ho"),
        ("Cafe\u0301\xa0con\u00adcentrado: 3,5 €.", "café concentrado 3,5"),
        ("我用Python。", "我 用 python"),
        ("हिन्दी <UNK>", "हिन्दी <unk>"),
    ],
)
def test_normalising(text, expected):
    assert normalised(text) == expected
    assert spelled(Text.of(["...", text], normalise=True)) == [expected.split()]


@pytest.mark.parametrize(
    "content",
    [
        "bo día\r\n\r\nata logo".encode("utf-8-sig"),
        "bo día\rata logo\r".encode("utf-16"),
        gzip.compress(" bo\tdía \nata  logo\n\n".encode(), mtime=0),
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "text").write_bytes(content)
    assert spelled(Text.read(tmp_path / "text", tmp_path / "text")) == [["bo", "día"], ["ata", "logo"]] * 2


def test_another_encoding_must_be_named(tmp_path):
    (tmp_path / "text").write_bytes("ola\nbo día".encode("cp1252"))
    with pytest.raises(FormatError, match="text:2: not UTF-8"):
        Text.read(tmp_path / "text")
    assert "día" in Text.read(tmp_path / "text", encoding="windows-1252").vocabulary


@pytest.mark.parametrize("content", [b"a " * 600, gzip.compress(b"a " * 600)], ids=["plain", "gzip"])
def test_a_file_past_the_limit_is_refused(tmp_path, monkeypatch, content):
    monkeypatch.setattr(reading, "LARGEST_FILE_BYTES", 1000)
    (tmp_path / "text").write_bytes(content)
    with pytest.raises(FormatError, match="limit"):
        Text.read(tmp_path / "text")


def test_a_part_of_a_text_has_only_its_own_words():
    part = Text.of(["a b", "", "c <unk> b"]).take([1])
    assert (part.vocabulary.words, spelled(part), part.lines.tolist()) == (
        ["b", "c"],
        [["c", "<unk>", "b"]],
        [2],
    )


@pytest.mark.parametrize("words", [["new york"], [""], ["a", "a "]])
def test_a_word_cannot_be_empty_or_have_spaces(words):
    with pytest.raises(OptionError, match="space"):
        Vocabulary.of(words)


def test_one_string_is_not_taken_for_a_sentence_a_letter():
    with pytest.raises(OptionError, match="list of sentences"):
        Text.of("bo día")
