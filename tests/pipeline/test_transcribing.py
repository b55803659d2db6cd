"""The whole pipeline with real weights, on synthesised speech."""

import io
from itertools import pairwise

import numpy as np
import pytest
from audio.media import Pipe, cut_short, encode, encode_piped, encode_video, encode_with_sox, place, tune
from speech import EXAMPLE, MUSEUM, SCHOOL, WEATHER, say, silence

from diglot import AudioOptions, Options, Segment, Transcript
from diglot.audio import SAMPLE_RATE
from diglot.whisper.search import Hypothesis

BOTH = ("en", "es")


def heard(transcriber, source, languages=BOTH, turns=None, **audio):
    return transcriber.transcribe(source, Options(languages, AudioOptions(**audio), turns=turns)).transcript()


def seconds(samples):
    return len(samples) / SAMPLE_RATE


def test_each_turn_is_written_in_its_language_with_word_times(small):
    transcript = heard(small, EXAMPLE, languages=())

    assert [segment.language for segment in transcript.segments] == ["en", "es", "en", "en"]
    assert "lluvia en el norte" in transcript.segments[1].text
    assert "25 minutes" in transcript.segments[3].text
    assert all(segment.language_confidence > 0.8 for segment in transcript.segments)
    words = [word for segment in transcript.segments for word in segment.words]
    assert " ".join(word.text for word in words) == " ".join(segment.text for segment in transcript.segments)
    assert all(a.start < a.end <= b.start for a, b in pairwise(words))


def test_one_voice_that_switches_with_no_pause_is_followed(small):
    first = say("Mañana vamos a comer todos juntos en casa de mi hermana.", "es-419")

    spanish, english = heard(small, np.concatenate([first, say(WEATHER)])).segments

    assert (english.language, spanish.language) == BOTH
    assert "comer todos juntos en casa" in spanish.text
    assert "cold and windy in the north" in english.text
    assert english.start == pytest.approx(seconds(first), abs=0.5)


@pytest.mark.parametrize(
    "sound",
    [
        silence(5),
        silence(0.01),
        np.random.default_rng(0).normal(0, 0.1, 160_000),
        tune(20),
        np.full(80_000, 0.5),
    ],
    ids=["silence", "a moment", "noise", "music", "offset"],
)
def test_no_speech_gives_no_words(small, sound):
    assert heard(small, sound, languages=()).segments == ()


def test_a_musical_opening_sets_neither_language_nor_time(small):
    (segment,) = heard(small, np.concatenate([tune(35), say(SCHOOL, "es-419")]), languages=()).segments

    assert segment.language == "es"
    assert segment.words[0].start == pytest.approx(35, abs=0.3)


def test_very_quiet_speech_is_heard(small):
    assert [segment.text for segment in heard(small, say(MUSEUM) * 5e-4, ["en"]).segments] == [MUSEUM]


def test_parties_on_their_own_channels_come_in_time_order(small):
    agent, customer = place(14, (0.5, say(WEATHER)), (10, say(MUSEUM))), place(14, (5, say(SCHOOL, "es-419")))

    found = heard(small, np.stack([agent, customer]), channel_names=("agent", "customer")).segments

    assert [(one.speaker, one.language) for one in found] == [
        ("agent", "en"),
        ("customer", "es"),
        ("agent", "en"),
    ]
    assert [one.words[0].start for one in found] == pytest.approx([0.5, 5, 10], abs=0.3)


@pytest.mark.parametrize("gain", [1, 0.2, -1])
def test_one_signal_on_both_channels_is_written_once(small, gain):
    found = heard(small, np.stack([say(MUSEUM), gain * say(MUSEUM)]), ["en"])

    assert [segment.text for segment in found.segments] == [MUSEUM]


@pytest.mark.parametrize(
    ("make", "audio"),
    [
        (lambda folder: encode_video(folder / "a.mp4", say(WEATHER)), {}),
        (lambda folder: encode_with_sox(folder / "a.sph", say(WEATHER), "-r 8000 -e mu-law"), {}),
        (lambda folder: Pipe(encode_piped(say(WEATHER), "-f webm")), {}),
        (lambda folder: io.BytesIO(encode_piped(say(WEATHER), "-ar 8000 -f alaw")), {"raw_format": "alaw"}),
    ],
    ids=["video", "sphere", "pipe", "headerless"],
)
def test_any_source_is_transcribed(small, tmp_path, make, audio):
    (segment,) = heard(small, make(tmp_path), ["en"], **audio).segments

    assert "in the north" in segment.text


def test_a_file_cut_short_gives_its_start_and_a_warning(small, tmp_path):
    path = cut_short(encode(tmp_path / "a.wav", place(12, (0, say(MUSEUM)), (7, say(WEATHER)))), 0.5)

    transcript = heard(small, path, ["en"])

    assert [segment.text for segment in transcript.segments] == [MUSEUM]
    assert "a.wav" in transcript.warnings[0]


def test_a_span_keeps_the_recordings_own_times(small):
    sound = place(20, (0, say(WEATHER)), (7, say(MUSEUM)), (14, say(WEATHER)))

    (segment,) = heard(small, sound, ["en"], start=6, end=13).segments

    assert segment.text == MUSEUM
    assert segment.words[0].start == pytest.approx(7, abs=0.3)
    assert segment.words[-1].end == pytest.approx(7 + seconds(say(MUSEUM)), abs=0.3)


def test_segments_come_before_the_rest_is_read(small):
    sound, steps = place(1500, (1, say(WEATHER)), (1400, say(MUSEUM))), []
    pipe = Pipe(encode_piped(sound, "-ar 8000 -c:a pcm_mulaw -f wav"))

    segments = small.transcribe(pipe, Options(["en"]), lambda done, total: steps.append(done))

    assert "in the north" in next(segments).text
    assert pipe.source.tell() < 8000 * 700
    assert [round(segment.words[0].start) for segment in segments] == [1400]
    assert steps[-1] == pytest.approx(1500, abs=0.1)


def test_given_turns_keep_their_cuts_and_labels(small):
    sound = place(24, (0.5, say(WEATHER)), (6, say(SCHOOL, "es-419")), (12, say(MUSEUM)), (17, say(WEATHER)))
    turns = (
        Segment(0.2, 5.5, "old text", "en-GB", speaker="anchor", topic="weather"),
        Segment(5.5, 11.5, "", speaker="guest"),
        Segment(22.5, 23.5, "", "en"),
    )

    found = heard(small, sound, turns=Transcript(turns)).segments

    assert [(one.start, one.end, one.language, one.speaker, one.topic) for one in found] == [
        (0.2, 5.5, "en-GB", "anchor", "weather"),
        (5.5, 11.5, "es", "guest", None),
        (22.5, 23.5, "en", None, None),
    ]
    assert "cold and windy" in found[0].text
    assert "a la escuela" in found[1].text
    assert found[2].text == ""


@pytest.mark.parametrize(("copies", "kept"), [(1, True), (12, False)])
def test_a_second_try_is_refused_if_nobody_could_say_it_in_the_time(small, copies, kept):
    tries = iter(["", " more and more" * copies])

    def engine(jobs, tick):
        def answer(job):
            tokens = tuple(job.model.vocabulary.encode(next(tries)))
            attention = np.eye(job.batch_frames // job.model.merge, dtype=np.float32)[
                [10] * (len(tokens) + 1)
            ]
            return Hypothesis(tokens, np.full(len(tokens), -0.2, np.float32), attention, True)

        return [answer(job) for job in jobs]

    segments = small.transcribe(say("Thank you."), Options(["en"]), engine=engine)

    assert [segment.text for segment in segments] == ["more and more"] * kept
