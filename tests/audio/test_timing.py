"""Containers whose timestamps start late, jump, restart or jitter."""

import io

import av
import numpy as np
import pytest
from audio.media import VIDEO, Heard, encode, encode_piped, ffmpeg, tune
from hypothesis import given
from hypothesis import strategies as st

from diglot.audio import SAMPLE_RATE, AudioOptions, open_audio
from diglot.audio.timeline import Chunk, Timeline, format_time
from diglot.errors import AudioError


def stamped(sound, stamp):
    """Matroska with frames of 20 ms, each stamped with `stamp(its true time)`."""
    file = io.BytesIO()
    with av.open(file, "w", format="matroska") as container:
        stream = container.add_stream("pcm_f32le", rate=SAMPLE_RATE, layout="mono")
        for first in range(0, len(sound), 320):
            frame = av.AudioFrame.from_ndarray(sound[None, first : first + 320], format="flt", layout="mono")
            frame.sample_rate, frame.pts = SAMPLE_RATE, round(stamp(first / SAMPLE_RATE) * SAMPLE_RATE)
            container.mux(stream.encode(frame))
    file.seek(0)
    return file


def with_gap(seconds):
    return stamped(tune(8), lambda time: time + seconds * (time >= 4))


def test_a_short_gap_becomes_silence():
    heard = Heard(with_gap(1.5))

    np.testing.assert_array_equal(heard.lanes[0], np.insert(tune(8), 4 * SAMPLE_RATE, np.zeros(24000)))
    assert [block.start for block in heard.blocks] == [0, 4, 8]
    assert heard.warnings == []


def test_a_long_gap_is_a_jump():
    heard = Heard(with_gap(36000))

    assert [(block.start, block.end) for block in heard.blocks] == [(0, 4), (36004, 36008)]
    assert (heard.lateness(36005, tune_time=5), heard.warnings) == (0, [])


def test_a_span_that_starts_or_lies_in_a_gap():
    assert Heard(with_gap(100), start=50).start == 104
    with pytest.raises(AudioError, match=r"no audio from 0:50\.0 to 1:00\.0"):
        open_audio(with_gap(100), AudioOptions(start=50, end=60))


@pytest.mark.parametrize(("name", "codec"), [("a.webm", "libopus"), ("a.ts", "mp2"), ("a.flv", "aac")])
def test_packets_lost_before_recording_leave_later_times_right(tmp_path, name, codec):
    drop = "-af aselect=not(between(t\\,3\\,5))"
    heard = Heard(encode(tmp_path / name, tune(9), f"-ar 48000 -c:a {codec} {drop}"))

    assert not heard.excerpt(3.5, 1).any()
    assert heard.lateness(7) == pytest.approx(heard.lateness(1), abs=0.002)
    assert heard.warnings == []


def test_jitter_puts_no_silence_into_the_sound():
    rng = np.random.default_rng(0)
    heard = Heard(
        stamped(tune(4), lambda time: time and time // 0.06 * 0.06 + rng.uniform(0, 1e-4) + time % 0.06 / 9)
    )

    np.testing.assert_array_equal(heard.lanes[0], tune(4))


@pytest.mark.parametrize("drift", [-0.005, 0.005])
def test_a_drifting_sound_card_stays_near_the_containers_clock(drift):
    heard = Heard(stamped(tune(60), lambda time: time * (1 + drift)))

    assert heard.end == pytest.approx(60 * (1 + drift), abs=0.11)


@pytest.mark.parametrize("offset", [3600, 95440], ids=["late", "wraps"])
def test_a_broadcast_that_starts_at_any_clock_time(tmp_path, offset):
    path = encode(tmp_path / "a.ts", tune(9), f"-ar 48000 -output_ts_offset {offset}")

    assert Heard(path).lateness(7) == pytest.approx(0, abs=0.011)
    assert Heard(path, start=6).lateness(7) == pytest.approx(0, abs=0.011)


@pytest.mark.parametrize("name", ["a.mkv", "a.mp4", "a.ts"])
def test_sound_that_starts_after_the_picture_and_ends_before_it(tmp_path, name):
    sound = encode(tmp_path / "a.wav", tune(4), "-ar 48000")
    ffmpeg(f"{VIDEO}:duration=10 -itsoffset 2.5 -i", sound, "-c:v", "mpeg4", tmp_path / name)

    for heard in Heard(tmp_path / name), Heard(tmp_path / name, start=4):
        assert (heard.lateness(4.5, tune_time=2), heard.warnings) == (pytest.approx(0, abs=0.025), [])


@pytest.mark.parametrize(
    ("muxer", "change"),
    [
        ("mp3", ""),
        ("mp3", "-ar 22050"),
        ("mp3", "-ac 1"),
        ("adts", "-ar 32000 -ac 1"),
        ("mpegts", "-ar 32000 -ac 1"),
        ("ac3", "-ac 6"),
        ("ogg", ""),
        ("opus", ""),
    ],
)
@pytest.mark.parametrize("start", [0, 6])
def test_files_joined_end_to_end_even_with_another_rate_or_layout(muxer, change, start):
    first = encode_piped([tune(4)] * 2, f"-ar 48000 -f {muxer}")
    second = encode_piped([0.9 * tune(4, start=4)] * 2, f"-ar 48000 {change} -f {muxer}")
    heard = Heard(io.BytesIO(first + second), start=start)

    assert heard.lateness(6.5) == pytest.approx(0, abs=0.15)
    assert len({len(block.samples) for block in heard.blocks}) == 1
    assert (heard.end, heard.warnings) == (pytest.approx(8, abs=0.2), [])


@pytest.mark.parametrize(("muxer", "change"), [("ogg", "-ar 44100"), ("opus", "-ac 2 -compression_level 0")])
def test_ogg_files_of_different_kinds_joined_end_to_end(muxer, change):
    first = encode_piped(tune(14), f"-compression_level 0 -f {muxer}")
    heard = Heard(io.BytesIO(first + encode_piped(tune(14, start=14), f"{change} -f {muxer}")))

    assert (heard.lateness(20), heard.warnings) == (pytest.approx(0, abs=0.03), [])


def test_mono_that_turns_into_inverted_stereo_does_not_cancel():
    first = encode_piped(tune(4), "-f adts")
    second = encode_piped([tune(4, start=4), -tune(4, start=4)], "-f adts")
    heard = Heard(io.BytesIO(first + second))

    assert len(heard.lanes) == 1
    assert heard.lateness(6) == pytest.approx(0, abs=0.2)


def times_of(stamps):
    return [time for time, _ in Timeline().place(Chunk(stamp, 0.25, frame=object()) for stamp in stamps)]


def test_a_few_wild_stamps_do_not_move_what_follows():
    assert times_of([0, 0.25, 900, 900.25, 1, -70, 1.5]) == [0, 0.25, 0.5, 0.75, 1, 1.25, 1.5]


def test_a_gap_after_a_restart_is_kept():
    assert times_of([0, 0.25, 0.5, 0.75, 0, 0.25, 10]) == [0, 0.25, 0.5, 0.75, 1, 1.25, 11]


@given(st.lists(st.none() | st.floats(-100, 100), min_size=2))
def test_time_never_goes_backwards(stamps):
    assert np.diff(times_of(stamps)).min() >= 0.25 - 1e-9


def test_times_are_written_as_a_player_shows_them():
    assert [format_time(time) for time in (0, 59.96, 3723.4)] == ["0:00.0", "1:00.0", "1:02:03.4"]
