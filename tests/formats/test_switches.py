"""Words in another language than their segment's, and segments that were decoded as another."""

import json
from dataclasses import replace
from xml.etree import ElementTree

import pympi
import pytest
import ttconv.imsc.reader
import ttconv.model
from formats.samples import HOSTILE, SHOW, columns, spoken, transcript_of
from hypothesis import given, settings
from hypothesis import strategies as st
from praatio import textgrid

from diglot.errors import FormatError
from diglot.formats import FORMATS, SubtitleOptions, WriteOptions, read_transcript, render
from diglot.transcript import Segment, Word

CARRIERS = ["json", "vtt", "ttml", "csv", "tsv", "trs", "eaf", "textgrid", "stm", "ctm"]


def mixed(start, text, languages, **fields):
    segment = spoken(start, text, 0.6, **{"language": "gl", **fields})
    tags = languages.split() if isinstance(languages, str) else languages
    words = (replace(word, language=tag) for word, tag in zip(segment.words, tags, strict=True))
    return replace(segment, words=tuple(words))


def letters(transcript):
    """Each letter with the language that it is in."""
    return [
        (letter, word.language or segment.language)
        for segment in transcript.segments
        for word in segment.words or [Word(0, 0, segment.text)]
        for letter in word.text
        if letter.isalnum()
    ]


MAIL = mixed(1, "Mirei no mail box, no sé.", "gl gl en en es es", speaker="Ana")
MIXED = transcript_of(
    MAIL,
    mixed(6, "Sorry, xa vou agora mesmo.", "en gl gl gl gl", speaker="Ana"),
    mixed(11, "Ye un deadline mui curtiu.", "ast ast en ast ast", language="ast", decoded_as="es"),
)


@pytest.mark.parametrize("name", CARRIERS)
def test_switches_come_back_and_start_no_new_segment(saved, name):
    back = read_transcript(saved(MIXED, name))

    assert letters(back) == letters(MIXED)
    kept = ("start", "end", "text", "language", "speaker", "decoded_as")
    assert columns(back, *kept) == columns(MIXED, *kept)


@pytest.mark.parametrize("name", CARRIERS)
@settings(max_examples=20)
@given(
    words=st.lists(
        st.tuples(
            st.sampled_from(["no", "nos", "¿qué?", "—", "l'àvia", "漢", *" ".join(HOSTILE[:9]).split()]),
            st.sampled_from(["gl", "gl", "en", "zh-Hant"]),
        ),
        max_size=30,
    ),
    overlapped=st.booleans(),
)
def test_any_switches_outlast_cues_lines_and_overlaps(saved, name, words, overlapped):
    texts, languages = zip(("Si", "gl"), *words, strict=True)
    segments = [mixed(1, " ".join(texts), languages, speaker="A"), Segment(2, 3, "", speaker="B")]

    back = read_transcript(saved(transcript_of(*segments[: 1 + overlapped]), name))

    assert letters(back) == letters(transcript_of(segments[0]))


@pytest.mark.parametrize("name", CARRIERS)
@pytest.mark.parametrize(
    ("language", "parts"), [("zh", ["我", "用", "iPhone", "打"]), (None, ["un ", "a ", "mail"])]
)
def test_a_switch_with_no_spaces_or_no_language_around_it(saved, name, language, parts):
    words = [Word(at, at + 1, part.strip(), None, "en" if at == 2 else None) for at, part in enumerate(parts)]
    given = transcript_of(Segment(0, len(parts), "".join(parts), language, words=tuple(words)))

    assert letters(read_transcript(saved(given, name))) == letters(given)


@pytest.mark.parametrize("name", sorted(FORMATS.keys() - {"json", "html", "eaf"}))  # ELAN's holds the time
@pytest.mark.parametrize("corrected", [False, True])
def test_words_in_their_segment_s_language_or_its_old_label_change_nothing(name, corrected):
    def labelled(segment):
        tag = "pt" if corrected else segment.language
        return replace(segment, words=tuple(replace(word, language=tag) for word in segment.words))

    assert render(replace(SHOW, segments=tuple(map(labelled, SHOW.segments))), name) == render(SHOW, name)


def test_webvtt_nests_the_switch_and_classes_the_decoding():
    lines = render(MIXED, "vtt").decode().splitlines()

    assert lines[3] == "<v Ana><lang gl>Mirei no <lang en>mail box,</lang> <lang es>no sé.</lang></lang></v>"
    assert lines[9] == "<lang ast><c.decoded-as-es>Ye un <lang en>deadline</lang> mui curtiu.</c></lang>"


def test_choosing_a_language_keeps_whole_sentences(parsed):
    options = WriteOptions(SubtitleOptions(line_length=10, max_lines=1), only_language="gl")

    back = parsed("vtt", render(transcript_of(MAIL), "vtt", options))

    assert " ".join(cue.text for cue in back.segments) == MAIL.text


def test_a_borrowed_word_in_other_people_s_subtitles_keeps_its_language_and_italics(parsed):
    content = "WEBVTT\nLanguage: gl\n\n00:01.000 --> 00:03.000\nun <i><lang en>mail</lang> novo</i>\n"

    (cue,) = parsed("ttml", render(parsed("vtt", content), "ttml")).segments

    assert [(word.text, word.language) for word in cue.words] == [
        ("un", None),
        ("mail", "en"),
        ("novo", None),
    ]
    assert cue.italics == ((3, 12),)


def test_other_tools_find_the_languages(saved):
    document = ttconv.imsc.reader.to_model(ElementTree.parse(saved(MIXED, "ttml")))
    texts = [node for node in document.get_body().dfs_iterator() if isinstance(node, ttconv.model.Text)]
    grid = textgrid.openTextgrid(str(saved(MIXED, "textgrid")), includeEmptyIntervals=False)
    eaf = pympi.Eaf(str(saved(MIXED, "eaf")))

    english = [text.get_text() for text in texts if text.parent().get_lang() == "en"]
    assert english == ["mail box,", "Sorry,", "deadline"]
    assert tuple(grid.getTier("wordlanguage@Ana").entries[0]) == (2.2, 2.8, "en")
    assert tuple(grid.getTier("decoded").entries[0]) == (11, 14, "es")
    assert eaf.get_annotation_data_for_tier("wordlanguage@Ana")[0] == (2200, 2800, "en")


def test_a_table_lists_the_switches_and_follows_a_corrected_text(parsed):
    table = render(transcript_of(mixed(1, "no nos no mail", "gl gl es en")), "tsv").decode()

    corrected = parsed("tsv", table.replace("no nos no mail", "e no nos no correo"))

    assert table.splitlines()[1].split("\t")[4] == "es#2: no | en: mail"
    assert [word.language for word in corrected.segments[0].words] == [None, None, None, "es", None]
    with pytest.raises(FormatError, match="tsv:2: unknown language"):
        parsed("tsv", table.replace("es#2", "Spanglish"))


def test_a_respelled_word_keeps_its_language_and_names_become_tags(parsed):
    document = json.loads(render(transcript_of(MAIL), "json").decode().replace('"en"', '"English"'))
    document["segments"][0]["text"] = "Mirei no e-mailbox, no sé."

    words = parsed("json", json.dumps(document)).segments[0].words

    assert [word.language for word in words] == ["gl", "gl", "en", "es", "es"]
