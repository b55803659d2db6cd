import base64
import io
import json
import re

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot.errors import AudioError
from diglot.formats.report import render, sound, view_data
from diglot.transcript import Segment, Transcript, Word

NOTHING = Transcript(())


def embedded_sound(page):
    return b"".join(map(base64.b64decode, re.findall(r'<script class="sound"[^>]*>([^<]*)<', page)))


def loud_spans(page):
    """The start and end, in seconds, of each sound in a page."""
    with av.open(io.BytesIO(embedded_sound(page))) as container:
        samples = np.concatenate([frame.to_ndarray()[0] for frame in container.decode(audio=0)])
    loud = np.abs(samples[: len(samples) // 480 * 480]).reshape(-1, 480).max(axis=1) > 0.1
    return (np.flatnonzero(np.diff(loud, prepend=False, append=False)) / 100).tolist()


def write_call(path, starts):
    """8 kHz μ-law: from each start, two seconds, with a tone in the last half second of the right channel."""
    samples = np.zeros((16_000, 2), np.int16)
    samples[12_000:, 1] = 12_000 * np.sin(np.arange(4000) * 0.3)
    with av.open(path, "w") as container:
        container.metadata["title"] = "confidential"
        stream = container.add_stream("pcm_mulaw", 8000, layout="stereo")
        for start in starts:
            for first in range(0, len(samples), 400):
                frame = av.AudioFrame.from_ndarray(
                    samples[first : first + 400].reshape(1, -1), "s16", "stereo"
                )
                frame.sample_rate, frame.pts = 8000, start * 8000 + first
                container.mux(stream.encode(frame))
    return path


def test_sound_keeps_its_times_across_a_gap_and_loses_its_tags(tmp_path):
    call = write_call(tmp_path / "call.mka", [0, 12])

    page = render(NOTHING, call)

    assert loud_spans(page) == pytest.approx([1.5, 2, 13.5, 14], abs=0.04)
    assert b"confidential" in call.read_bytes()
    assert b"confidential" not in embedded_sound(page)
    assert render(NOTHING, call) == page


def test_sphere_is_embedded_whole_and_small(corpus):
    source = corpus / "formats" / "know.sph"

    data = embedded_sound(render(NOTHING, source))

    with av.open(source) as original, av.open(io.BytesIO(data)) as embedded:
        seconds = original.duration / 1e6
        assert embedded.duration / 1e6 == pytest.approx(seconds, abs=0.1)
    assert len(data) < 2500 * seconds


@pytest.mark.parametrize("content", ["a private letter\n", "ffconcat version 1.0\nfile call.wav\n"])
def test_what_is_not_sound_is_refused(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    write_call(tmp_path / "call.wav", [0])
    (tmp_path / "named.wav").write_text(content)

    with pytest.raises(AudioError, match=r"named\.wav"):
        render(NOTHING, tmp_path / "named.wav")


def test_too_long_a_recording_is_refused(tmp_path):
    with pytest.raises(AudioError, match="hours of sound"):
        render(NOTHING, write_call(tmp_path / "call.mka", [0, sound.MAX_HOURS * 3600]))


def test_no_folder_is_named_and_no_file_read_unasked(tmp_path):
    call = str(write_call(tmp_path / "call.wav", [0]))

    page = render(Transcript((), call, model=r"C:\Users\private\small", warnings=(f"{call}: cut short",)))

    assert "call.wav: cut short" in page
    assert tmp_path.name not in page
    assert "private" not in page
    assert embedded_sound(page) == b""


def test_shares_count_simultaneous_speech_once():
    segments = Segment(0, 6, "", "gl"), Segment(1, 3, "", "gl"), Segment(8, 11, "", "es"), Segment(11, 12, "")

    languages = view_data(Transcript(segments))["languages"]

    assert [(each["name"], each["share"]) for each in languages] == [
        ("Galician", 0.6),
        ("Spanish", 0.3),
        ("No language", 0.1),
    ]


@pytest.mark.parametrize(("text", "direction"), [("BBC مرحبا بكم", "rtl"), ("שלום means peace", "ltr")])
def test_most_letters_decide_the_direction(text, direction):
    assert view_data(Transcript((Segment(0, 1, text),)))["paragraphs"][0]["direction"] == direction


awkward = st.lists(
    st.sampled_from(["</script>", "<!--", "$data", "&", "a", " ", "好", "😀", "\u2028", "\ud800"])
).map("".join)


@given(st.lists(st.tuples(awkward, st.lists(awkward, max_size=3)), min_size=1, max_size=3))
def test_all_text_reaches_the_page_whether_or_not_the_words_fit_it(rows):
    segments = tuple(
        Segment(0, 1, text, words=tuple(Word(0, 1, word) for word in words)) for text, words in rows
    )

    page = render(Transcript(segments, audio=rows[0][0])).encode().decode()

    data = json.loads(re.search(r'<script id="data"[^>]*>([^<]*)</script>', page)[1])
    texts = [
        "".join(p if isinstance(p, str) else p[0] for p in each["pieces"]) for each in data["paragraphs"]
    ]
    assert " ".join(texts) == " ".join(text for text, _ in rows)
