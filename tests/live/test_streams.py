"""Live audio in the library, with real weights."""

from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from serving import two_sentences, wav
from speech import MUSEUM, SCHOOL, WEATHER, say, silence

from benchmarks.serving import pcm, pieces_of
from diglot import AudioOptions, Options, Transcriber
from diglot.audio import open_audio
from diglot.audio.arriving import RawDecoder
from diglot.audio.endpoints import Endpointer, Piece
from diglot.audio.speech import HOP, Passage, StreamDetector, passages
from diglot.errors import OptionError
from diglot.pipeline import live
from diglot.pipeline.engine import read_now
from diglot.pipeline.events import Behind, Final, Provisional
from diglot.pipeline.live import LiveStream
from diglot.pipeline.seats import Urgency
from diglot.pipeline.sentences import SentenceReader
from diglot.pipeline.sharing import SharedEngine

WIDEBAND = AudioOptions(raw_format="sln16")
ENGLISH = Options(["en"], WIDEBAND)


@pytest.fixture(scope="module")
def base(small):
    return Transcriber(small.models.with_model("base"))


def finals(transcriber, pieces, options, **settings):
    with LiveStream(transcriber, options, **settings) as stream:
        stream.follow(pieces)
        return [event.segment for event in stream if isinstance(event, Final)]


@given(
    st.integers(1, 999),
    st.sampled_from([("mulaw", "ULAW", 8000), ("alaw", "ALAW", 8000), ("s24le", "PCM_24", 44_100)]),
)
def test_pieces_of_any_size_decode_to_the_tone(size, kind):
    name, subtype, rate = kind

    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 440 * np.arange(rate // 20) / rate)

    decoder = RawDecoder(AudioOptions(raw_format=name, sample_rate=rate))
    pieces = pieces_of(wav(tone(rate), rate=rate, format="RAW", subtype=subtype), size)
    (samples,) = np.concatenate([*map(decoder.decode, pieces), decoder.flush()], axis=1)

    assert samples[50:750] == pytest.approx(tone(16_000)[50:750], abs=0.02)


def test_what_is_held_does_not_grow_in_silence_or_in_endless_speech():
    endpointer, held = Endpointer(), []
    pieces = list(endpointer.feed(np.random.default_rng(0).normal(0, 0.001, 16_000 * 30).astype(np.float32)))
    assert (pieces, endpointer.open.start) == ([], pytest.approx(29.5, abs=0.2))

    for _ in range(10):
        pieces += endpointer.feed(say(WEATHER.rstrip(".")))
        held.append(endpointer.open.end - endpointer.open.start)
    pieces += endpointer.flush()

    assert max(held) < 10
    assert all(a.passage.hop_at(b.passage.start) == a.cut for a, b in pairwise(pieces))  # nothing is skipped
    assert pieces[-1].passage.end == pytest.approx(30 + 10 * len(say(WEATHER.rstrip("."))) / 16_000, abs=0.04)


def test_a_sentence_that_is_cut_in_the_middle_is_held_back_and_written_whole(base):
    sound = np.concatenate([say(WEATHER), silence(0.5)])
    sound = sound[: len(sound) // HOP * HOP]
    whole, cut = Passage(0, sound[None], StreamDetector().hear(sound)[None]), 62
    reader = SentenceReader(base.passes(base.labeller(ENGLISH), ENGLISH, read_now, live=True), (), 0)

    early, held = reader.read(Piece(whole.part(0, cut + 16), cut, 0.5), lambda: None)
    rest = whole.part(cut, whole.speech.shape[1])
    late, _ = reader.read(Piece(rest, rest.speech.shape[1]), lambda: None)

    assert (early, "cold" in held.text) == ([], True)
    assert [segment.text.split()[1:] for segment in late] == [WEATHER.split()[1:]]


def test_a_guess_comes_in_mid_sentence_and_then_the_final(base):
    sound = pcm(say(SCHOOL, "es"))
    with LiveStream(base, Options(["en", "es"], WIDEBAND, online=True)) as stream:
        stream.feed(sound[: 2 * 30_000])
        guess = next(stream)
        stream.feed(sound[2 * 30_000 :])
        stream.end()
        *_, final = stream

    assert (type(guess), guess.language, guess.text[:9].lower()) == (Provisional, "es", "los niños")
    assert (final.segment.language, final.segment.text[-8:]) == ("es", " mañana.")


def test_a_busy_machine_drops_guesses_then_says_so_and_loses_no_speech(base, monkeypatch):
    monkeypatch.setattr(live, "MOST_WAITING_S", 9)
    sound, engine = pcm(np.tile(two_sentences(), 2)), SharedEngine(1)
    with LiveStream(base, ENGLISH, engine) as stream:
        with engine.client(Urgency.LIVE).turn():
            stream.follow(pieces_of(sound, 333))
            first = next(stream)
            assert stream.seconds < len(sound) / 32_000  # the source is held up
        events = list(stream)

    segments = [event.segment for event in events if isinstance(event, Final)]
    assert first == Behind(pytest.approx(live.BEHIND_S, abs=0.1))
    assert [event for event in events if isinstance(event, Behind)][-1] == Behind(0)
    assert " ".join(segment.text for segment in segments) == " ".join([WEATHER, MUSEUM] * 2)
    assert all(a.end <= b.start for a, b in pairwise(segments))
    assert segments == finals(base, [sound], ENGLISH, provisional=False)


def test_named_channels_are_written_apart_also_where_they_overlap(base):
    left, right = np.zeros((2, 5 * 16_000), np.float32)
    left[: len(say(WEATHER))], right[-len(say(MUSEUM)) :] = say(WEATHER), say(MUSEUM)
    audio = AudioOptions(raw_format="sln16", raw_channels=2, channel_names=("agent", "customer"))

    segments = finals(base, [pcm(np.stack([left, right], axis=1))], Options(["en"], audio))

    for party, text in ((("agent", "1"), WEATHER), (("customer", "2"), MUSEUM)):
        written = " ".join(s.text for s in segments if (s.speaker, s.channel) == party)
        assert written.lower().split()[2:] == text.lower().split()[2:]  # `base` may mishear the start


def test_a_source_that_fails_fails_the_stream(base):
    with pytest.raises(ZeroDivisionError):
        finals(base, (bytes(1 // n) for n in (1, 0)), ENGLISH)
    with pytest.raises(OptionError, match="needs its raw format named"):
        LiveStream(base, Options(audio=AudioOptions(raw_format="gsm")))


def test_eager_passages_begin_short_and_double():
    with open_audio(silence(500)) as recording:
        found = list(passages(recording.blocks(), eager=True))

    assert [passage.end - passage.start for passage in found[:2]] == pytest.approx([54, 108], rel=0.12)
    assert [a.end for a in found] == pytest.approx([*(b.start for b in found[1:]), 500])
