from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from diglot.audio import AudioOptions, find_recordings
from diglot.errors import AudioError


@pytest.fixture
def make(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make_files(*names):
        for path in map(Path, names):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch()

    return make_files


def names(*paths, options=None):
    return {path.as_posix(): name.as_posix() for path, name in find_recordings(paths, options)}


def test_a_folder_gives_its_media_at_any_depth_and_keeps_its_shape(make):
    make("in/b.MP3", "in/a.v2.wav", "in/may/a.opus", "in/a.txt", "in/._b.MP3", "in/.trash/c.wav", "in/d.raw")

    assert list(names("in").items()) == [
        ("in/a.v2.wav", "a.v2"),
        ("in/b.MP3", "b"),
        ("in/may/a.opus", "may/a"),
    ]
    assert names("in", options=AudioOptions(raw_format="alaw"))["in/d.raw"] == "d"


def test_a_folder_without_media_is_an_error(make):
    make("in/notes.txt")

    with pytest.raises(AudioError, match="in: the folder holds no audio or video"):
        find_recordings(["in"])


def test_named_files_pass_whatever_they_are(make):
    assert names("missing.wav", ".hidden.dat", "-") == {
        "missing.wav": "missing",
        ".hidden.dat": ".hidden",
        "-": "-",
    }


@pytest.mark.parametrize(
    "expected",
    [
        {"a.wav": "a.wav", "a.mp3": "a.mp3", "b.wav": "b"},
        {"x/a.wav": "x/a", "y/a.wav": "y/a"},
        {"x/in/a.wav": "x/in/a", "y/in/a.wav": "y/in/a"},
        {"Call.wav": "Call.wav", "call.mp3": "call.mp3"},
    ],
)
def test_equal_stems_get_what_tells_them_apart(make, expected):
    assert names(*expected) == expected


def test_names_that_a_file_system_would_confuse(make):
    found = names("é.wav", "e\u0301.wav", "É.wav").values()

    assert len({name[-12:] for name in found}) == 3


def test_a_file_given_twice_is_done_once(make):
    make("in/a.wav")
    Path("link.wav").symlink_to("in/a.wav")
    Path("in/loop").symlink_to(".")

    assert names("in/a.wav", "in/../in/a.wav", "in", "link.wav") == {"in/a.wav": "a"}


PATHS = st.builds(
    "{}{}{}".format,
    st.sampled_from(["", "x/", "X/", "x/x/", "../", "/y/"]),
    st.sampled_from(["a", "A", "a.wav", "x"]),
    st.sampled_from([".wav", ".WAV", ".mp3"]),
)


@given(st.lists(PATHS, unique=True))
def test_names_are_distinct_stay_inside_the_output_folder_and_ignore_order(paths):
    found = names(*paths)

    assert len({name.lower() for name in found.values()}) == len(paths)
    assert not any(name.startswith("/") or ".." in name for name in found.values())
    assert names(*reversed(paths)) == found
