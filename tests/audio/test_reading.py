"""Healthy recordings: formats, sources, spans and tracks."""

import io
import os
import subprocess
import sys
import threading
import tracemalloc
import wave

import numpy as np
import pytest
from audio.media import (
    VIDEO,
    Heard,
    Pipe,
    encode,
    encode_piped,
    encode_video,
    encode_with_sox,
    ffmpeg,
    place,
    tune,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from diglot.audio import SAMPLE_RATE, AudioOptions, open_audio
from diglot.errors import AudioError

# Name: builder, its arguments, and the codec delay in seconds that the format cannot declare.
FORMATS = {
    "pcm.wav": (encode, "", 0),
    "24-bit.wav": (encode, "-c:a pcm_s24le -ar 96000", 0),
    "float.wav": (encode, "-c:a pcm_f32le -ar 11025", 0),
    "mulaw.wav": (encode, "-c:a pcm_mulaw -ar 8000", 0),
    "alaw.wav": (encode, "-c:a pcm_alaw -ar 8000", 0),
    "gsm.wav": (encode, "-c:a libgsm_ms -ar 8000", 0),
    "adpcm.wav": (encode, "-c:a adpcm_ima_wav", 0),
    "rf64.wav": (encode, "-rf64 always", 0),
    "constant.mp3": (encode, "-ar 44100", 0),
    "variable.mp3": (encode, "-q:a 5 -write_xing 0", 0.07),
    "index-last.m4a": (encode, "", 0),
    "fragments.m4a": (encode, "-movflags empty_moov -frag_duration 2000000", 0.07),
    "bare.aac": (encode, "", 0.07),
    "video.mp4": (encode_video, "", 0),
    "video.mkv": (encode_video, "-c:a flac", 0),
    "video.webm": (encode_video, "-compression_level 0", 0.007),
    "no-duration.webm": (encode, "-live 1 -compression_level 0", 0.007),
    "video.ts": (encode_video, "-ar 48000", 0.011),
    "vorbis.ogg": (encode, "-ar 22050", 0),
    "opus.ogg": (encode, "-c:a libopus -compression_level 0", 0),
    "odd-rate.flac": (encode, "-ar 12345", 0),
    "mac.aiff": (encode, "", 0),
    "alac.caf": (encode, "-c:a alac", 0),
    "windows.wma": (encode, "", 0.04),
    "phone.amr": (encode_with_sox, "-r 8000 -t amr-nb -C 7", 0.006),
    "nist.sph": (encode_with_sox, "-r 8000 -e mu-law", 0),
}


@pytest.fixture(scope="module", params=FORMATS)
def sample(request, tmp_path_factory):
    build, arguments, delay = FORMATS[request.param]
    return build(tmp_path_factory.mktemp("formats") / request.param, tune(10), arguments), delay + 0.002


@pytest.mark.parametrize("piped", [False, True], ids=["path", "pipe"])
def test_each_format_gives_its_sound_on_time_without_a_warning(sample, piped, capfd):
    path, tolerance = sample
    heard = Heard(Pipe(path.read_bytes()) if piped else path)

    assert [heard.lateness(time) for time in (0.5, 8.5)] == pytest.approx([0, 0], abs=tolerance)
    assert (heard.start, heard.end) == pytest.approx((0, 10), abs=0.2)
    assert heard.warnings == []
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("piped", [False, True], ids=["path", "pipe"])
def test_a_span_is_cut_exactly_and_keeps_the_recordings_clock(sample, piped):
    path, _ = sample
    heard = Heard(Pipe(path.read_bytes()) if piped else path, start=5.3, end=8.1)

    assert (heard.start, heard.end) == (5.3, 8.1)
    assert heard.lateness(5.4) == pytest.approx(Heard(path).lateness(5.4), abs=0.002)
    assert heard.warnings == []


def test_a_start_past_the_end_is_an_error_that_gives_the_length(sample):
    with pytest.raises(AudioError, match=r"start \(1:00.0\) is past the end of the audio \(0:10.\d\)$"):
        open_audio(sample[0], AudioOptions(start=60))


def test_duration_is_what_will_be_read(tmp_path):
    path = encode(tmp_path / "a.flac", tune(10))
    spans = [{}, {"start": 4}, {"start": 4, "end": 6}, {"end": 99}]

    assert [Heard(path, **span).duration for span in spans] == [10, 6, 2, 10]
    assert Heard(encode(tmp_path / "live.webm", tune(1), "-live 1")).duration is None


def wav_bytes(samples, rate=SAMPLE_RATE):
    file = io.BytesIO()
    with wave.open(file, "wb") as writer:
        writer.setparams((1, 2, rate, 0, "NONE", ""))
        writer.writeframes(np.asarray(samples, "<i2").tobytes())
    return file.getvalue()


RAMP = (np.arange(10 * SAMPLE_RATE) % 30011).astype(np.int16)


@settings(max_examples=25)
@given(first=st.integers(0, len(RAMP) - 1), count=st.integers(1, len(RAMP)), as_array=st.booleans())
def test_any_span_of_pcm_is_the_very_samples_in_contiguous_blocks(first, count, as_array):
    source = RAMP if as_array else io.BytesIO(wav_bytes(RAMP))
    blocks = Heard(source, start=first / SAMPLE_RATE, end=(first + count) / SAMPLE_RATE).blocks

    assert [block.first for block in blocks] == [first, *(block.stop for block in blocks[:-1])]
    assert all(block.samples.dtype == np.float32 and block.end - block.start < 4.001 for block in blocks)
    samples = np.concatenate([block.samples[0] for block in blocks])
    np.testing.assert_array_equal(samples * 32768, RAMP[first : first + count])


class CountingFile(io.BytesIO):
    bytes_read = 0

    def read(self, size=-1):
        data = super().read(size)
        self.bytes_read += len(data)
        return data


@pytest.mark.parametrize(
    ("name", "codec"), [("a.wav", "pcm_s16le"), ("a.flac", "flac"), ("a.mkv", "flac"), ("a.mov", "pcm_s16le")]
)
def test_a_late_start_seeks_instead_of_reading_everything(tmp_path, name, codec):
    hiss = np.random.default_rng(0).normal(0, 0.01, 240 * SAMPLE_RATE)
    path = encode(tmp_path / name, hiss + place(240, (230, tune(10, start=230))), f"-c:a {codec}")
    file = CountingFile(path.read_bytes())

    assert Heard(file, start=235).lateness(236) == pytest.approx(0, abs=0.001)
    assert file.bytes_read < path.stat().st_size / 3


class EndlessCall(io.RawIOBase):
    def readable(self):
        return True

    def readinto(self, buffer):
        buffer[:] = np.random.default_rng(0).bytes(len(buffer))
        return len(buffer)


def test_reading_is_lazy_and_memory_stays_flat():
    def peak_bytes(seconds):
        tracemalloc.start()
        with open_audio(EndlessCall(), AudioOptions(raw_format="alaw", raw_channels=2, end=seconds)) as call:
            assert max(block.end for block in call.blocks()) == seconds
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak

    assert peak_bytes(300) < 1.1 * peak_bytes(60)


def test_real_standard_input(tmp_path):
    script = (
        "import sys; from diglot.audio import open_audio; recording = open_audio(sys.stdin.buffer);"
        "print(recording.name, max(block.end for block in recording.blocks()))"
    )
    data = encode(tmp_path / "a.m4a", tune(3), "-c:a alac").read_bytes()
    result = subprocess.run([sys.executable, "-c", script], input=data, capture_output=True, check=True)

    assert (result.stdout.strip(), result.stderr) == (b"standard input 3.0", b"")


def test_a_named_pipe(tmp_path):
    os.mkfifo(fifo := tmp_path / "fifo")
    writer = threading.Thread(target=fifo.write_bytes, args=[wav_bytes(RAMP)])
    writer.start()
    np.testing.assert_array_equal(Heard(fifo).lanes[0] * 32768, RAMP)
    writer.join()


def test_a_file_object_is_read_from_its_position_and_left_open():
    file = io.BytesIO(b"something else" + wav_bytes(RAMP))
    file.seek(14)

    assert Heard(file, start=9).lanes[0, -1] * 32768 == RAMP[-1]
    assert not file.closed


@pytest.mark.parametrize("piped", [False, True])
@pytest.mark.parametrize("length", [0, 0x7FFFF000, 0xFFFFFFFF - 36])
def test_a_wav_with_no_length_in_its_header(length, piped):
    data = bytearray(wav_bytes(RAMP))
    data[4:8], data[40:44] = (length + 36).to_bytes(4, "little"), length.to_bytes(4, "little")
    heard = Heard(Pipe(data) if piped else io.BytesIO(data))

    assert (heard.end, heard.warnings) == (10, [])


@pytest.mark.parametrize("muxer", ["wav", "au", "flac", "mp3", "matroska", "wav -rf64 always"])
def test_what_ffmpeg_writes_to_a_pipe(muxer):
    heard = Heard(Pipe(encode_piped(tune(3), f"-f {muxer}")))

    assert (heard.end, heard.warnings) == (pytest.approx(3, abs=0.15), [])


def test_a_wav_whose_recorder_crashed_is_read_past_its_stale_length():
    assert Heard(io.BytesIO(wav_bytes(RAMP[:16000]) + RAMP[16000:].tobytes())).end == 10


def test_a_tag_after_a_wav_is_not_sound():
    assert Heard(io.BytesIO(wav_bytes(RAMP) + b"ID3\3\0\0\0\0\x20\0" + bytes(4096))).end == 10


def test_pauses_in_phone_amr_keep_their_time(tmp_path):
    sound = place(10, (0, tune(2)), (7, tune(3, start=7)))
    path = encode_with_sox(tmp_path / "a.amr", sound, "-r 8000 -t amr-nb -C 7")
    heard = Heard(path)

    assert path.stat().st_size < 0.7 * 500 * 32, "the encoder should have sent the pause as empty frames"
    assert (heard.lateness(8.5), heard.warnings) == (pytest.approx(0, abs=0.006), [])


def test_cover_art_and_tags_in_an_old_encoding(tmp_path):
    cover = "-f lavfi -i color=size=32x32:duration=0.04 -map 0 -map 1 -c:v png -metadata title=XXXX"
    with_cover = encode(tmp_path / "a.mp3", tune(3), cover)
    latin = encode(tmp_path / "a.wav", tune(3), "-metadata title=XXXX").read_bytes()

    for heard in Heard(with_cover), Heard(io.BytesIO(latin.replace(b"XXXX", b"A\xf1\xe9o"))):
        assert (heard.lateness(1), heard.warnings) == (0, [])


@pytest.mark.parametrize(
    ("name", "muxer", "rate"),
    [("mulaw", "mulaw", 8000), ("G.711a", "alaw", 8000), ("GSM", "gsm", 8000), ("sln16", "s16le", 16000)],
)
def test_headerless_audio_when_named(name, muxer, rate):
    data = encode_piped(tune(6), f"-ar {rate} -f {muxer}")

    for source in Pipe(data), io.BytesIO(data):
        heard = Heard(source, raw_format=name, start=2)
        assert (heard.lateness(4), heard.end, heard.warnings) == (pytest.approx(0, abs=0.001), 6, [])


def test_headerless_stereo_at_another_rate():
    data = encode_piped([tune(3), np.zeros(3 * SAMPLE_RATE)], "-ar 22050 -f s16le")
    heard = Heard(Pipe(data), raw_format="s16le", sample_rate=22050, raw_channels=2)

    assert heard.lateness(1) == pytest.approx(0, abs=0.001)
    assert heard.lanes.any(axis=1).tolist() == [True, False]


@pytest.mark.parametrize(("name", "muxer"), [("a.ulaw", "mulaw"), ("A.AL", "alaw"), ("a.gsm", "gsm")])
def test_a_telling_extension_names_the_format(tmp_path, name, muxer):
    assert Heard(encode(tmp_path / name, tune(3), f"-ar 8000 -f {muxer}")).lateness(1) == 0


def test_a_header_outranks_the_named_format():
    np.testing.assert_array_equal(
        Heard(io.BytesIO(wav_bytes(RAMP)), raw_format="ulaw").lanes[0] * 32768, RAMP
    )


@pytest.fixture(scope="module")
def dubbed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tracks")
    first, second = (encode(folder / f"{seed}.wav", tune(3, seed=seed)) for seed in (1, 2))
    labels = "-metadata:s:a:0 language=glg -metadata:s:a:1 language=spa -disposition:a:0 0 -disposition:a:1"
    arguments = f"-map 0 -map 1 -map 2 -c:v mpeg4 -c:a flac {labels} default".split()
    ffmpeg(f"{VIDEO}:duration=3", "-i", first, "-i", second, *arguments, folder / "dubbed.mkv")
    return folder / "dubbed.mkv"


@pytest.mark.parametrize(("track", "seed"), [(None, 2), (1, 1), (2, 2)])
def test_the_default_track_or_the_chosen_one(dubbed, track, seed):
    assert Heard(dubbed, track=track).lateness(1, seed=seed) == 0


def test_a_wrong_track_lists_those_there_are(dubbed):
    with pytest.raises(AudioError, match=r"no audio track 3; the file has 1 \(glg, flac mono\), 2 \(spa, "):
        open_audio(dubbed, AudioOptions(track=3))


def test_a_recording_is_read_once():
    with open_audio(RAMP) as recording:
        recording.blocks()
        with pytest.raises(AudioError, match="already read"):
            recording.blocks()


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x,
        lambda x: x.astype(np.float16),
        lambda x: x.astype(">f8")[:, None],
        lambda x: (x * 2**15).astype(np.int16)[None],
        lambda x: (x * 2**31).astype(np.int32),
        lambda x: (x * 128 + 128.5).astype(np.uint8),
        lambda x: (x * 2**15).astype(np.int64),
        lambda x: x * 2**15,
    ],
)
def test_arrays_of_any_type_come_to_the_same_scale(convert):
    np.testing.assert_allclose(Heard(convert(tune(2))).lanes, [tune(2)], atol=1 / 128)


@pytest.mark.parametrize("orient", [np.asarray, np.transpose])
def test_a_stereo_array_at_its_own_rate_in_either_orientation(orient):
    heard = Heard(orient([np.zeros(3 * 44100), tune(3, 44100)]), sample_rate=44100)

    assert heard.duration == 3
    np.testing.assert_allclose(heard.lanes, [np.zeros(3 * SAMPLE_RATE), tune(3)], atol=0.002)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.array([0, np.nan]), "NaN or infinite"),
        (np.array([0, -np.inf]), "NaN or infinite"),
        (np.zeros(0), "empty"),
        (np.zeros((2, 2, 100)), "shape"),
        (np.zeros((80, 3000)), "shape"),
        (np.zeros(100, complex), "floats or integers"),
    ],
)
def test_arrays_that_are_not_audio(array, message):
    with pytest.raises(AudioError, match=message):
        open_audio(array)


def test_nan_in_a_float_file_does_not_spread(tmp_path):
    sound = tune(3)
    sound[100] = np.nan
    heard = Heard(encode(tmp_path / "a.wav", sound, "-c:a pcm_f32le", rate=16000))

    assert np.isfinite(heard.lanes).all()
    assert heard.lateness(1) == 0
