"""Choosing mixtures, tagging turns, and adapting to stories."""

import bm25s
import numpy as np
import pytest
from text.prose import SPANISH, SPORTS, WEATHER, prose, turns

from diglot.audio.phrases import Phrase
from diglot.audio.speech import HOP, Passage
from diglot.language.labels import Labelled
from diglot.pipeline.placing import PlacedWord
from diglot.pipeline.recognition import Spoken
from diglot.pipeline.retelling import retold
from diglot.pipeline.turns import Blocks, written_turns
from diglot.text.conditions import Condition, Source, merged
from diglot.text.folding import sentences
from diglot.text.guide import Guide
from diglot.text.options import TextOptions
from diglot.text.predictor import log_prob
from diglot.text.retrieval import Passages, stems
from diglot.text.scorers import Scorers
from diglot.text.stories import adapted, stories
from diglot.text.tagging import tags
from diglot.text.turns import Tag

NEWS, SPORT = Condition(("gl",), "news", "planned"), Condition(("gl",), "sports", "planned")


@pytest.mark.parametrize(
    ("way", "given", "found", "chosen"),
    [
        ("parallel", Tag(), Tag(), ["en weather planned", "en sports spontaneous"]),
        ("parallel", Tag("Sports"), Tag(), ["en sports spontaneous"]),
        ("universal", Tag("sports"), Tag(), ["en,es"]),
        ("commonest", Tag("sports"), Tag(), ["en weather planned"]),
        ("block", Tag(), Tag(), ["en,es"]),
        ("block", Tag(), Tag("sports"), ["en sports spontaneous"]),
        ("block", Tag("weather"), Tag("sports"), ["en weather planned"]),
        ("oracle", Tag(None, "spontaneous"), Tag("weather"), ["en sports spontaneous"]),
    ],
)
def test_the_ways_of_choosing(text, way, given, found, chosen):
    guide = Guide(text, TextOptions(mixture=way))

    assert [str(each.condition) for each in guide.choose("en-GB", given, found).mixtures] == chosen
    assert not guide.choose("fr", given, found).mixtures


def test_a_show_falls_into_blocks(text):
    guide = Guide(text, TextOptions())
    show = turns([*prose(WEATHER, 4, 7), "At the stadium.", *prose(WEATHER, 2, 8), *prose(SPORTS, 3, 7)])
    show += turns(prose(SPANISH, 1), "es", start=10) + turns(prose(SPORTS, 2, 8), start=11)
    guide.hear(show)

    found = guide.tags(show)

    assert [tag.topic for tag in found] == ["weather"] * 7 + ["sports"] * 6
    assert [found[index].style for index in (0, 8, 10)] == ["planned", "spontaneous", None]


@pytest.mark.parametrize("jingle", [2, 3, 4])
def test_a_jingle_places_a_boundary_that_the_words_leave_open(jingle):
    scores = [{NEWS: lead, SPORT: 0} for lead in (9, 9, 0, 0, -9, -9)]

    found = tags(turns(["a"] * 6, jingles=[jingle]), scores)

    assert [tag.topic for tag in found] == ["news"] * jingle + ["sports"] * (6 - jingle)


def test_a_jingle_is_loud_and_not_speech():
    speech = np.repeat([[1, 0, 1, 0, 1, 1]], 100, axis=1).astype(np.float32)
    samples = np.repeat([[0.1, 0.1, 0.1, 0.001, 0.1, 0.1]], 100 * HOP, axis=1).astype(np.float32)
    passage = Passage(0, samples, speech)
    spoken = [said("Yes.", first) for first in (0, 200, 400, 500)]

    chances = [each.turn.after_break for each in written_turns(passage, spoken, Blocks(passage, None))]

    assert chances[1] > 0.5 > chances[2] > chances[3] == chances[0]


def test_text_is_trusted_as_far_as_it_predicts_the_speech(text):
    guide = Guide(text, TextOptions())
    foreign = turns(prose(SPANISH, 2))
    guide.hear(foreign)
    assert (guide.trust("en"), guide.tags(foreign)) == (0, [Tag(), Tag()])
    assert guide.lead(foreign[0], "es") < -3

    unlike_both = turns(["Los paquidermos vuelan."])
    guide.hear(unlike_both)
    assert guide.lead(unlike_both[0], "es") == 0

    guide.hear(turns(prose(WEATHER, 2, 5)))  # the same moments, read again

    assert guide.trust("en") > 1


@pytest.mark.parametrize(
    ("words", "homes"),
    [
        ({NEWS: 900, SPORT: 900}, [NEWS, SPORT]),
        ({NEWS: 900, SPORT: 100}, [NEWS, NEWS]),
        ({NEWS: 100, SPORT: 100}, [Condition(("gl",), None, "planned")] * 2),
        ({SPORT: 100, Condition(("es",), "sports"): 200}, [Condition(("es", "gl"), "sports")] * 2),
        ({NEWS: 900, Condition(("es",)): 100}, [NEWS, Condition(("es",))]),
    ],
)
def test_sparse_conditions_are_merged(words, homes):
    assert list(merged(words).values()) == homes


def test_retrieval_ranks_as_the_library_does_within_a_language():
    texts = [
        "\n".join(sentences(" ".join(prose(slots, 3, seed))))
        for seed in range(6)
        for slots in (WEATHER, SPORTS)
    ]
    sources = [
        Source("a", Condition(("en",)), "\n\n".join(texts)),
        Source("b", NEWS, "keeper penalty karnota"),
    ]
    reference, query = bm25s.BM25(), ["keeper", "penalty", "karnota", "cloudy"]
    reference.index([stems(text.split()) for text in (*texts, sources[1].text)], show_progress=False)

    found = Passages.of(sources).search(query, "en", 3)

    best = np.argsort(-reference.get_scores(stems(query))[:-1], kind="stable")[:3]
    assert ["\n".join(passage) for passage in found] == [texts[index] for index in best]


def test_stories_part_at_jingles_topics_and_changes_of_words():
    show = turns(prose(WEATHER, 22) + prose(SPORTS, 14) + prose(SPORTS, 6), jingles=[36])

    found = stories(show, [Tag()] * 40 + [Tag("other")] * 2)

    assert [len(story) for story in found] == [22, 14, 4, 2]


STORY = ("The keeper Brezhov|Young Brezhov", "saved a penalty|missed the winner", "for Lugo|against Lugo")


def test_retrieved_text_predicts_what_the_story_has_not_said_yet(text):
    base, ending = text.mixtures[1].predictor, sentences("Brezhov joins Ponferrada.")
    archive = "\n".join(
        [*sentences(" ".join(prose(STORY, 3))), *ending, "", *sentences(" ".join(prose(WEATHER, 90)))]
    )
    passages = Passages.of([Source("archive", Condition(("en",)), archive)])

    story = adapted(base, passages, turns(prose(STORY, 6, 1)), "en", [], cached=False)

    assert story.gain > 1
    assert log_prob(story.model, ending) > log_prob(base, ending) + 20


def said(text, first, doubted=""):
    words = [PlacedWord(f" {word}", 0, 0, (-2.0 if word == doubted else -0.1,)) for word in text.split()]
    return Spoken(Labelled(Phrase(0, first, first + 100), "en", 1, "en"), tuple(words))


@pytest.mark.parametrize(("name", "taken"), [("Brezhov", True), ("Prejoff", False)])
def test_an_unsure_turn_is_read_again_and_the_better_reading_kept(text, tiny, pieces, name, taken):
    spoken = [said(line, 100 * index) for index, line in enumerate(prose(STORY, 6))]
    spoken.append(said("The keeper Breshov saved a penalty.", 600, doubted="Breshov"))
    passage = Passage(0, np.ones((1, 700 * HOP), np.float32), np.ones((1, 700), np.float32))
    options, asked = TextOptions(weight=0.3), []
    written, guide = written_turns(passage, spoken, Blocks(passage, None)), Guide(text, options)
    guide.hear([each.turn for each in written])
    again = said(f"The keeper {name} saved a penalty.", 600, doubted=name)

    def read(labels, scorer_for):
        asked.extend(labels)
        return [again]

    better = retold(written, guide, Scorers(tiny, pieces, options, {}), read)

    assert asked == [spoken[-1].label]
    assert better == [again] * taken
