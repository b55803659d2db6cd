"""Words, their beginnings and Whisper's tokens under the user's text and keywords."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st
from text.prose import SPORTS, WEATHER, prose

from diglot.ngram import Text, WordModel
from diglot.ngram.arpa_reader import parse_arpa
from diglot.text.folding import STOP, sentences
from diglot.text.foreign import folded_model
from diglot.text.fusion import Costs, Fusion
from diglot.text.keywords import Keywords
from diglot.text.predictor import Predictor, Speller, log_prob

COSTS = Costs(usual=1.3, blind=2.9, rarity=2.0)


def predictor_of(lines):
    model = WordModel.train(Text.of(sentences(" ".join(lines))))
    return Predictor.of(model, Speller.of(model.vocabulary.words), 0.2)


def walk(scorer, tokens):
    state, gains = scorer.start(), []
    for token in tokens:
        gain, state = scorer.advance(state, token)
        gains.append(gain)
    return gains, state


def earned(scorer, pieces, text):
    return sum(walk(scorer, [*pieces.vocabulary.encode(text), pieces.vocabulary.end])[0])


@pytest.mark.parametrize(
    ("text", "folded"),
    [
        ("L’Home d'AQUÍ, dir-li. Col·legi!", ["l home d aquí dir li", "col·legi"]),
        ("Eh... we paid, umm, 2021 euros", ["we paid 0 euros"]),
        ("um homem", ["um homem"]),
        ("我去北京。好", ["我 去 北 京", "好"]),
        ("cafe\u0301 İzmir so\u00adft", ["café izmir soft"]),
    ],
)
def test_folding(text, folded):
    assert sentences(text) == folded


@given(st.lists(st.text("ab", min_size=1, max_size=4), min_size=2, max_size=20), st.text("ab", max_size=3))
def test_a_beginning_is_the_word_itself_and_all_that_go_on_from_it(words, letters):
    model, history, letters = predictor_of([" ".join([*words, "ab"])]), (STOP, words[0]), "a" + letters

    parts = model.word(history, letters) + sum(model.beginning(history, letters + more) for more in "ab☃")

    assert model.beginning(history, letters) == pytest.approx(parts, rel=1e-3)


def test_a_new_word_is_likelier_if_spelled_like_the_known_ones():
    model = predictor_of(prose(WEATHER, 100))

    assert model.word((STOP,), "weathering") > 1e4 * model.word((STOP,), "wthrngeaie") > 0


@pytest.mark.parametrize("text", [" the coast turns grey", " вся Москва спит", "我去北京"])
def test_case_punctuation_and_the_cuts_between_tokens_do_not_matter(pieces, text, monkeypatch):
    monkeypatch.setattr("diglot.text.fusion._RARITY_WORTH", 0)
    fusion = Fusion([predictor_of([*prose(WEATHER, 50), "Вся Москва спит. 我去北京。"])], COSTS, 1, 1, pieces)
    by_byte = [pieces.tokens[bytes([byte])] for byte in text.encode()]

    usual = earned(fusion, pieces, text)

    assert sum(walk(fusion, [*by_byte, pieces.vocabulary.end])[0]) == pytest.approx(usual)
    assert earned(fusion, pieces, text.upper().replace(" ", ", ") + "!") == pytest.approx(usual)
    assert earned(fusion, pieces, text[::-1]) < usual - 3


@pytest.mark.parametrize("spoken", [" The coast, uh, will", " The coast coast will", " The um coast will"])
def test_hesitations_and_repeats_leave_the_context(pieces, spoken):
    fusion = Fusion([predictor_of(prose(WEATHER, 100))], COSTS, 1, 1, pieces)

    gains, state = walk(fusion, pieces.vocabulary.encode(spoken + " be"))

    assert state.history == (STOP, "the", "coast", "will")
    assert gains[-1] == pytest.approx(walk(fusion, pieces.vocabulary.encode(" The coast will be"))[0][-1])


def test_in_parallel_a_text_scores_as_under_its_best_mixture(pieces):
    weather, sports = predictor_of(prose(WEATHER, 100)), predictor_of(prose(SPORTS, 100))
    both = Fusion([weather, sports], COSTS, 1, 1, pieces)

    for slots, own in ((WEATHER, weather), (SPORTS, sports)):
        text = " " + prose(slots, 1, seed=9)[0]
        alone = earned(Fusion([own], COSTS, 1, 1, pieces), pieces, text)
        assert earned(both, pieces, text) == pytest.approx(alone + math.log(1 / 2), abs=0.05)


def test_a_foreign_model_loses_its_case_and_punctuation():
    def entry(probability, words):
        return f"{math.log10(probability)} {words}\n"

    unigrams = {"The": 0.1, "the": 0.3, "cat": 0.1, "l'eau": 0.1, ",": 0.2, "</s>": 0.2}
    arpa = "\\data\\\nngram 1=7\nngram 2=2\n\\1-grams:\n-99 <s>\n"
    arpa += "".join(entry(value, word) for word, value in unigrams.items())
    arpa += "\\2-grams:\n" + entry(0.8, "The cat") + entry(0.4, "the cat") + "\\end\\\n"

    model = Predictor.of(folded_model(parse_arpa(arpa.encode(), "toy"), "toy"))

    assert model.word((), "the") == pytest.approx(0.4 / 0.9)  # the comma's 0.2 goes, and l'eau counts twice
    assert model.word((), "eau") == pytest.approx(0.1 / 0.9)
    assert model.word(("the",), "cat") == pytest.approx((0.1 * 0.8 + 0.3 * 0.4) / 0.4)


def test_a_repeated_word_counts_once_in_a_turn():
    model = predictor_of(prose(WEATHER, 50))

    assert log_prob(model, ["the the coast was"]) == log_prob(model, ["the coast was"])


@pytest.mark.parametrize(
    ("text", "rewarded"),
    [
        (" to Xinzo today", True),
        (" a l'Xinzo.", True),
        (" Xinzo", True),
        (" said Feijóo,", True),
        (" Ourense", True),
        ("我在乌鲁木齐住", True),
        (" to Xinz today", False),
        (" to Xinzonia", False),
        (" MaXinzo", False),
        (" to xinzo", False),
        (" Alberta", False),
    ],
)
def test_only_a_whole_keyword_keeps_its_reward(pieces, text, rewarded):
    keywords = Keywords(["Xinzo", "Alberto Núñez Feijóo", "OURENSE", "乌鲁木齐"], pieces)

    total = earned(keywords, pieces, text)

    assert total > 3 if rewarded else total == pytest.approx(0, abs=1e-9)


def test_a_common_word_and_a_long_list_earn_less(pieces):
    few = Keywords(["Xinzo", "The"], pieces)
    many = Keywords(["Xinzo", *(f"Name{number}" for number in range(3500))], pieces)

    assert earned(few, pieces, " The") == 0
    assert 0 < earned(many, pieces, " Xinzo") < 0.7 * earned(few, pieces, " Xinzo")
    assert earned(few, pieces, " Xinzo" * 3) < 2 * earned(few, pieces, " Xinzo")


def test_the_tokens_of_a_keyword_are_favoured(pieces):
    keywords = Keywords(["Txapelketa"], pieces)
    state = walk(keywords, pieces.vocabulary.encode(" in"))[1]

    for token in pieces.vocabulary.encode(" Txapelketa"):
        assert token in keywords.favoured(state)
        state = keywords.advance(state, token)[1]
