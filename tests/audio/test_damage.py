"""Files that are cut short or damaged give what can be read, and say where the rest went."""

import errno
import io
import re
from itertools import pairwise

import numpy as np
import pytest
from audio.media import Heard, Pipe, cut_short, encode, encode_video, encode_with_sox, overwrite, tune
from hypothesis import given, settings
from hypothesis import strategies as st

from diglot.audio import open_audio
from diglot.errors import AudioError

FORMATS = {
    "a.mp3": (encode, ""),
    "plain.mp3": (encode, "-write_xing 0"),
    "a.flac": (encode, ""),
    "a.ogg": (encode, ""),
    "a.opus": (encode, "-compression_level 0"),
    "a.mkv": (encode_video, "-c:a mp3 -cluster_time_limit 1000"),
    "live.webm": (encode, "-live 1 -compression_level 0 -cluster_time_limit 1000"),
    "a.mp4": (encode_video, "-movflags +faststart"),
    "a.ts": (encode, ""),
    "a.aac": (encode, ""),
    "a.wav": (encode, ""),
    "gsm.wav": (encode, "-c:a libgsm_ms -ar 8000"),
    "a.w64": (encode, ""),
    "fragments.m4a": (encode, "-movflags empty_moov -frag_duration 1000000"),
    "a.sph": (encode_with_sox, ""),
    "a.amr": (encode_with_sox, "-r 8000 -t amr-nb -C 7"),
}
SELF_CHECKING = list(FORMATS)[:9]


@pytest.fixture(scope="module")
def healthy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("healthy")
    return {name: build(folder / name, tune(20), how).read_bytes() for name, (build, how) in FORMATS.items()}


@pytest.fixture
def copy_of(healthy, tmp_path):
    def copy(name):
        (tmp_path / name).write_bytes(healthy[name])
        return tmp_path / name

    return copy


def times_in(warning):
    return [
        int(minutes) * 60 + float(seconds) for minutes, seconds in re.findall(r"(\d+):(\d\d\.\d)", warning)
    ]


@pytest.mark.parametrize("piped", [False, True], ids=["path", "pipe"])
@pytest.mark.parametrize("name", FORMATS)
def test_a_file_cut_short_says_where_it_stops(copy_of, name, piped, capfd):
    path = cut_short(copy_of(name), 0.6013)
    heard = Heard(Pipe(path.read_bytes()) if piped else path)

    assert heard.lateness(8) == pytest.approx(0, abs=0.07)
    assert heard.end == pytest.approx(12, abs=2.1)
    [warning] = heard.warnings
    assert warning.startswith(f"{'audio stream' if piped else path}: cut short")
    assert times_in(warning)[0] == pytest.approx(heard.end, abs=0.15)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("zeros", [False, True], ids=["junk", "zeros"])
@pytest.mark.parametrize("name", SELF_CHECKING)
def test_damage_is_located_and_later_times_stay_right(copy_of, name, zeros, capfd):
    path = overwrite(copy_of(name), 0.45, 0.55, zeros)
    heard = Heard(path)

    assert heard.lateness(17) == pytest.approx(heard.lateness(2), abs=0.02)
    assert Heard(path, start=16).lateness(17) == pytest.approx(heard.lateness(17), abs=0.04)
    [warning] = heard.warnings
    assert times_in(warning) == pytest.approx([9, 11], abs=3)  # whole pages or clusters are lost
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.opus", "live.webm", "a.flac", "a.mp4"])
def test_a_damaged_opening_does_not_shift_the_rest(copy_of, name):
    opening = {"a.flac": (0.025, 0.06), "a.mp4": (0.04, 0.08)}.get(name, (0.005, 0.03))
    heard = Heard(overwrite(copy_of(name), *opening))

    assert heard.lateness(10) == pytest.approx(0, abs=0.01)
    assert times_in(heard.warnings[0])[0] < 1


@pytest.mark.parametrize("name", ["a.aac", "a.amr"])
def test_damage_is_located_where_its_length_cannot_be_known(copy_of, name):
    heard = Heard(overwrite(copy_of(name), 0.45, 0.55))

    assert times_in(heard.warnings[0])[0] == pytest.approx(9, abs=0.5)


def test_a_broken_fragment_of_an_mp4_warns(healthy):
    data = healthy["fragments.m4a"]
    eleventh = [match.start() for match in re.finditer(b"moof", data)][10]
    heard = Heard(io.BytesIO(data[: eleventh - 4] + b"\xee" * 8 + data[eleventh + 4 :]))

    assert times_in(heard.warnings[0]) == pytest.approx([heard.end], abs=0.1)


@pytest.mark.parametrize("name", ["a.mp3", "a.flac", "a.mp4", "a.ogg"])
def test_damage_outside_the_span_is_not_reported(copy_of, name):
    path = cut_short(overwrite(copy_of(name), 0.2, 0.25), 0.95)

    assert Heard(path, start=8, end=14).warnings == []


def test_damage_in_many_places_takes_few_lines(tmp_path):
    path = encode(tmp_path / "a.mp3", tune(100))
    for spot in np.arange(0.03, 0.95, 0.04):
        overwrite(path, spot, spot + 0.002)
    warnings = Heard(path).warnings

    assert len(warnings) == 10
    assert "in many places" in warnings[-1]
    assert times_in(warnings[-1])[1] == pytest.approx(91.2, abs=0.5)


@pytest.mark.parametrize("name", ["a.mp3", "plain.mp3", "a.flac", "a.ogg", "a.mp4", "a.wav", "a.aac"])
@pytest.mark.parametrize(
    "trailer", [b"TAG" + b"title".ljust(125, b"\0"), bytes(3000)], ids=["tag", "padding"]
)
def test_a_tag_or_padding_at_the_end_is_no_damage(healthy, name, trailer):
    heard = Heard(io.BytesIO(healthy[name] + trailer), start=17)

    assert (heard.end, heard.warnings) == (pytest.approx(20, abs=0.15), [])


def test_a_start_after_the_cut_says_so(copy_of):
    with pytest.raises(AudioError, match=r"past the end of the audio \(0:10.0\), which is cut short"):
        Heard(cut_short(copy_of("a.wav"), 0.5), start=15)


def test_an_mp4_that_lost_its_index(tmp_path):
    with pytest.raises(AudioError, match="index is missing"):
        open_audio(cut_short(encode(tmp_path / "a.m4a", tune(3)), 0.5))


class FailingPipe(Pipe):
    def __init__(self, data, error):
        super().__init__(data)
        self.error = error

    def readinto(self, buffer):
        if count := super().readinto(buffer):
            return count
        raise self.error


def test_a_failing_disk_is_named(healthy, capfd):
    heard = Heard(FailingPipe(healthy["a.wav"][:320_000], OSError(errno.EIO, "Input/output error")))

    assert "Input/output error); the audio stops at 0:10.0" in heard.warnings[0]
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("name", ["a.wav", "a.mp3", "a.mp4"])
def test_ctrl_c_while_waiting_for_a_pipe_is_not_taken_for_its_end(healthy, name):
    with pytest.raises(KeyboardInterrupt):
        Heard(FailingPipe(healthy[name][:20_000], KeyboardInterrupt()))


@settings(max_examples=80)
@given(
    name=st.sampled_from(list(FORMATS)),
    length=st.integers(1, 20_000),
    edits=st.lists(
        st.tuples(st.integers(0, 200) | st.integers(0, 20_000), st.binary(min_size=1)), max_size=4
    ),
)
def test_any_damage_gives_an_error_or_sound_in_order(healthy, name, length, edits):
    data = bytearray(healthy[name][:length])
    for offset, junk in edits:
        data[offset : offset + len(junk)] = junk
    try:
        blocks = Heard(io.BytesIO(data)).blocks
    except AudioError as error:
        assert "\n" not in str(error)
    else:
        assert all(earlier.stop <= later.first for earlier, later in pairwise(blocks))
        assert all(np.isfinite(block.samples).all() for block in blocks)
