"""ELAN and Praat: ours in other people's readers, and theirs in ours."""

from dataclasses import replace

import pympi
import pytest
from formats.samples import HOSTILE, SHOW, columns, spoken, transcript_of, transcripts, words
from hypothesis import given, settings
from praatio import textgrid

from diglot.errors import FormatError
from diglot.formats import read_transcript, render
from diglot.transcript import Segment, Word

HEARD = ("start", "end", "speaker", "language", "text")


def grid(folder, tiers, form="long_textgrid"):
    made = textgrid.Textgrid(0, 10)
    for name, entries in tiers.items():
        made.addTier(textgrid.IntervalTier(name, entries, 0, 10))
    made.addTier(textgrid.PointTier("bell", [(1, "ding")], 0, 10))
    made.save(str(folder / "theirs.TextGrid"), form, includeBlankSpaces=True)
    return folder / "theirs.TextGrid"


def test_praatio_reads_ours(saved):
    read = textgrid.openTextgrid(str(saved(SHOW, "textgrid")), includeEmptyIntervals=False)

    assert read.tierNames[4:] == ("Marta", "words@Marta", "language@Marta", "topic@Marta")
    assert tuple(read.getTier("Marta").entries[0]) == (3.5, 5.5, "¿Qué tal están ustedes?")
    assert tuple(read.getTier("words@Marta").entries[1]) == (4, 4.5, "tal")
    assert read.maxTimestamp == 9


@settings(max_examples=15)
@given(transcripts(words, overlapping=True))
def test_every_tier_covers_the_time_once(saved, transcript):
    plain = transcript_of(
        *(replace(each, topic=None) for each in transcript.segments)
    )  # praatio trips on some

    read = textgrid.openTextgrid(str(saved(plain, "textgrid")), includeEmptyIntervals=True)

    for tier in read.tiers:
        assert [0, *(entry.end for entry in tier.entries)] == [
            *(entry.start for entry in tier.entries),
            read.maxTimestamp,
        ]


@pytest.mark.parametrize("form", ["long_textgrid", "short_textgrid"])
def test_we_read_praatio_s(folder, form):
    tiers = {
        "Mary": [(1, 2, 'Say "no"')],
        "John": [(1.5, 4, "non")],
        "Language": [(0, 2, "English"), (2, 9, "fr")],
    }

    assert columns(read_transcript(grid(folder, tiers, form)), *HEARD) == [
        (1, 2, "Mary", "en", 'Say "no"'),
        (1.5, 4, "John", "fr", "non"),
    ]


def test_a_forced_aligner_s_words_are_gathered(folder):
    tiers = {
        "Ana - words": [(0, 1, "sil"), (1, 2, "bos"), (2, 3, "días"), (5, 6, "si")],
        "Ana - phones": [(1, 2, "b")],
    }

    assert columns(read_transcript(grid(folder, tiers)), *HEARD) == [
        (1, 3, "Ana", None, "bos días"),
        (5, 6, "Ana", None, "si"),
    ]


def test_a_tier_of_words_is_not_a_second_speaker(folder):
    tiers = {
        "Mary": [(1, 3, "Good day.")],
        "words": [(1, 2, "good"), (2, 3, "day")],
        "silences": [(0, 4, "sounding")],
    }

    assert read_transcript(grid(folder, tiers)).segments == (spoken(1, "Good day.", 1, speaker="Mary"),)


@pytest.mark.parametrize("form", ["text", "short text"])
def test_praat_itself_opens_ours_and_saves_it_again(saved, folder, tool, form):
    ours = transcript_of(
        *(spoken(10 * n, text, 1, speaker="Uxía", language="gl") for n, text in enumerate(HOSTILE))
    )
    script, again = folder / "resave.praat", folder / "again.TextGrid"
    script.write_text(f'Read from file: "{saved(ours, "textgrid")}"\nSave as {form} file: "{again}"\n')

    tool("praat_nogui", "--no-pref-files", "--run", script)

    assert again.read_bytes().startswith(b"\xfe\xff")  # it prefers UTF-16
    assert columns(read_transcript(again), *HEARD) == columns(ours, *HEARD)


def test_a_tier_of_languages_alone_gives_cuts(folder):
    read = read_transcript(grid(folder, {"language": [(0, 4, "gl"), (4, 9, "es")]}))

    assert read.segments == (Segment(0, 4, "", "gl"), Segment(4, 9, "", "es"))


def test_tiers_can_be_chosen(folder):
    path = grid(folder, {"Mary": [(1, 2, "yes")], "gaze": [(1, 2, "left")], "phones": [(1, 2, "j")]})

    assert columns(read_transcript(path, tiers=["Mary"]), "text") == [("yes",)]
    assert columns(read_transcript(path, tiers=["phones"]), "text") == [("j",)]
    with pytest.raises(FormatError, match="no tier is named 'May'; there are 'Mary', 'gaze'"):
        read_transcript(path, tiers=["May"])


@pytest.mark.parametrize("name", ["eaf", "textgrid"])
def test_words_with_no_length_get_a_millisecond(saved, name):
    segment = Segment(1, 2, "a b c", words=(Word(1, 1, "a"), Word(1, 2, "b"), Word(2, 2.5, "c")))

    (back,) = read_transcript(saved(transcript_of(segment), name)).segments

    assert back.words == (Word(1, 1.001, "a"), Word(1.001, 1.999, "b"), Word(1.999, 2, "c"))


@pytest.mark.parametrize("name", ["eaf", "textgrid"])
def test_a_speaker_who_overlaps_themself_gets_more_tiers(saved, name):
    both = transcript_of(spoken(0, "a b c", 1, speaker="A", language="gl"), spoken(1, "d", 1, speaker="A"))

    assert read_transcript(saved(both, name)).segments == both.segments


def test_pympi_reads_ours_and_its_corrections_come_back(saved, folder):
    eaf = pympi.Eaf(str(saved(SHOW, "eaf")))

    assert eaf.get_annotation_data_for_tier("Marta") == [(3500, 5500, "¿Qué tal están ustedes?")]
    assert eaf.get_ref_annotation_data_for_tier("language@Marta")[0][:3] == (3500, 5500, "es")
    assert eaf.get_annotation_data_for_tier("words@Marta")[1] == (4000, 4500, "tal")
    assert eaf.media_descriptors[0]["MEDIA_URL"].endswith("/shows/bos%20d%C3%ADas.wav")

    aligned = eaf.tiers["Marta"][0]
    ((key, (start, end, _, svg)),) = aligned.items()
    aligned[key] = (start, end, "¿Qué tal está usted?", svg)
    eaf.to_file(str(folder / "corrected.eaf"))

    corrected = read_transcript(folder / "corrected.eaf").segments[1]
    assert corrected.words[:2] == SHOW.segments[1].words[:2]
    assert [word.text for word in corrected.words[2:]] == ["está", "usted?"]


def test_a_field_linguist_s_tiers(folder):
    eaf = pympi.Eaf()
    eaf.add_linguistic_type("symbolic", "Symbolic_Association", timealignable=False)
    eaf.add_language("glg")
    eaf.add_tier("ref@A", part="Ana")
    eaf.add_tier("orth@A", "symbolic", parent="ref@A", language="glg")
    eaf.add_tier("English", "symbolic", parent="ref@A")
    eaf.add_annotation("ref@A", 1000, 2000, "story.001")
    eaf.add_ref_annotation("orth@A", "ref@A", 1500, "Bos días")
    eaf.add_ref_annotation("English", "ref@A", 1500, "Good morning")
    eaf.to_file(str(folder / "field.eaf"))

    assert columns(read_transcript(folder / "field.eaf"), *HEARD) == [(1, 2, "Ana", "gl", "Bos días")]


def test_two_tiers_of_one_participant_need_a_choice(folder):
    eaf = pympi.Eaf()
    for name, value in (("K-Spch", "hello"), ("K-RGU", "wave")):
        eaf.add_tier(name, part="K")
        eaf.add_annotation(name, 1000, 2000, value)
    eaf.to_file(str(folder / "two.eaf"))

    with pytest.raises(FormatError, match=r"'K-Spch' and 'K-RGU'.*--tier"):
        read_transcript(folder / "two.eaf")
    assert columns(read_transcript(folder / "two.eaf", tiers=["K-Spch"]), "speaker", "text") == [
        ("K", "hello")
    ]


def test_elan_s_unaligned_slots_and_media_offset(parsed):
    content = render(transcript_of(spoken(1, "a b", 1), audio="a.wav"), "eaf").decode()
    content = content.replace('"ts3" TIME_VALUE="2000"', '"ts3"').replace('REF1="ts4"', 'REF1="ts3"')

    (segment,) = parsed("eaf", content.replace("MIME_TYPE", 'TIME_ORIGIN="10000" MIME_TYPE')).segments

    assert segment == spoken(11, "a b", 1)


@pytest.mark.parametrize(
    ("name", "good", "bad", "cause"),
    [
        ("textgrid", "xmax = 3.0", "xmax = 0.5", "the interval ends at 0.5 s, before"),
        ("textgrid", "xmax = 3.0", "xmax = 3.0.1", "expected a time"),
        ("textgrid", '"gl"', '"Galishun"', "unknown language"),
        ("eaf", 'REF1="ts1"', 'REF1="gone"', "there is no time slot 'gone'"),
        ("eaf", 'TIME_VALUE="1000"', 'TIME_VALUE="soon"', "'soon' is not a time"),
    ],
)
def test_errors_name_the_line(parsed, name, good, bad, cause):
    content = render(SHOW, name).decode()
    line = content.count("\n", 0, content.index(good)) + 1

    with pytest.raises(FormatError, match=f":{line}: {cause}"):
        parsed(name, content.replace(good, bad, 1))
