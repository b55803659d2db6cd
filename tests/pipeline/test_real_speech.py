"""The promised accuracy, on the corpus."""

import numpy as np
import pytest

from benchmarks import runs
from benchmarks.shows import join, read_table, shows_in
from diglot import Options
from diglot.alignment import align_to, script_of

# Near the best mode of faster-whisper, with room for a CPU's rounding; for the call, far ahead of it.
MOST_WORD_ERRORS = {"news-ca-es": 20.1, "call-zh-en-ru": 35.0, "one-voice-en-es": 8.5}


@pytest.fixture(scope="module")
def shows(corpus, small):
    return {
        show.name: (show, small.transcribe(show.audio, Options(show.languages)).transcript())
        for show in shows_in(corpus / "shows")
        if show.name in MOST_WORD_ERRORS
    }


@pytest.mark.parametrize("name", MOST_WORD_ERRORS)
def test_a_show_is_right_in_words_languages_and_times(shows, name):
    show, transcript = shows[name]

    assert runs.word_errors(show, transcript) <= MOST_WORD_ERRORS[show.name]
    assert runs.score(show, transcript).languages.rate <= 0.05
    assert runs.edges_on_time(show, transcript) >= 90
    assert runs.seconds_away_from_speech(show, transcript) == 0


def test_nine_in_ten_of_the_shows_sentences_are_aligned_on_time(shows):
    on_time = [
        runs.sentences_on_time(
            show, align_to(script_of("\n".join(one["text"] for one in show.sentences)), transcript)
        )
        for show, transcript in shows.values()
    ]

    assert np.average(on_time, weights=[len(show.sentences) for show, _ in shows.values()]) >= 90


@pytest.mark.parametrize(("language", "snr_db"), [("cs", None), ("it", 12)])
def test_no_switch_is_invented_in_one_language(small, corpus, tmp_path, language, snr_db):
    rows = read_table(corpus / "languages.tsv")
    clips = [
        row for row in rows if (row["language"], row["split"], row["in_show"]) == (language, "train", "no")
    ]

    segments = small.transcribe(join(tmp_path / "one.wav", clips, phone_snr_db=snr_db).audio)

    assert {segment.language for segment in segments} == {language}


def test_switches_with_no_pause_at_all_are_found(small, corpus, tmp_path):
    rows = [
        row
        for row in read_table(corpus / "languages.tsv")
        if (row["split"], row["in_show"]) == ("train", "no")
    ]
    sides = ([row for row in rows if row["language"] == language][:10] for language in ("de", "fr"))
    show = join(
        tmp_path / "breathless.wav",
        [clip for pair in zip(*sides, strict=True) for clip in pair],
        pauses=False,
    )

    transcript = small.transcribe(show.audio, Options(show.languages)).transcript()

    assert runs.score(show, transcript).languages.rate < 0.1
