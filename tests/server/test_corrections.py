"""Edits of turns: by arithmetic, and through the server."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from serving import add_job, eventually, finished, two_sentences, wav
from speech import MUSEUM, WEATHER

from diglot.errors import OptionError
from diglot.formats import FORMATS
from diglot.server.corrections import LABELS, Turn, amended, merged, split
from diglot.transcript import Segment, Word


def turn(text, start=0, language="gl", **labels):
    """A word each second."""
    words = tuple(Word(start + i, start + i + 1, word, 0.5) for i, word in enumerate(text.split()))
    return Turn(Segment(start, words[-1].end, text, language, 0.6, words=words, **labels))


def times(turn):
    return [(word.text, word.start, word.end) for word in turn.segment.words]


def test_a_new_word_takes_the_time_of_the_one_that_it_replaces():
    fixed = amended(turn("boas noites Vigo"), {"text": " boas\ntardes  Vigo"}, 10)

    assert times(fixed) == [("boas", 0, 1), ("tardes", 1, 2), ("Vigo", 2, 3)]
    assert (turn("boas").sureness, fixed.sureness) == (0.6 * 0.5, 1)


@pytest.mark.parametrize(
    ("given", "checked"),
    [
        ({"language": "Spanish"}, {"language"}),
        ({"language": "GL", "text": "boas", "end": 2}, set()),
        ({"speaker": "Ana"}, {"speaker"}),
        ({"text": "moas"}, {"language", "text"}),
        ({"language": "es", "text": "buenas"}, {"language", "text"}),
    ],
)
def test_a_correction_vouches_only_for_what_it_touched(given, checked):
    assert amended(turn("boas"), given, 10).checked == checked


def test_words_confirmed_in_a_wrong_language_are_no_longer_trusted():
    confirmed = amended(turn("boas"), {}, 10, confirm=True)

    assert (confirmed.checked, amended(confirmed, {"language": "es"}, 10).checked) == (
        LABELS,
        LABELS - {"text"},
    )


def test_retiming_clips_words_or_spreads_them():
    assert times(amended(turn("un dous"), {"start": 0.25}, 10)) == [("un", 0.25, 1), ("dous", 1, 2)]
    assert times(amended(turn("un dous"), {"start": 4, "end": 8}, 10)) == [("un", 4, 6), ("dous", 6, 8)]
    for span in ({"start": 2}, {"start": -1}, {"end": 11}):
        with pytest.raises(OptionError, match="between 0 and 10 s"):
            amended(turn("un dous"), span, 10)


def test_a_merged_turn_keeps_each_words_language():
    both = merged(amended(turn("ok", language="en"), {}, 10, confirm=True), turn("imos ver", 1))

    assert (both.segment.text, both.segment.language, both.checked) == ("ok imos ver", "gl", set())
    assert [word.language for word in both.segment.words] == ["en", None, None]


@given(st.lists(st.text("abé𝒳", min_size=1, max_size=4), min_size=2, max_size=6), st.data())
def test_a_split_loses_no_character_and_no_time(words, data):
    whole = turn(" ".join(words))
    first, second = (
        half.segment for half in split(whole, data.draw(st.integers(1, len(whole.segment.text) - 1)))
    )

    assert "".join(word.text for word in first.words + second.words) == "".join(words)
    assert (first.start, first.end, second.end) == (0, second.start, len(words))


@pytest.fixture
def job(server):
    path = add_job(server, wav(two_sentences()), "../señal <1>.wav", language="en")
    yield path, finished(server, path)["turns"]
    server.http.delete(path)


def test_edits_are_undone_in_turn_and_a_stale_one_is_refused(server, job):
    path, (first, second) = job

    def edit(method, turn, action="", **body):
        return server.http.request(method, f"{path}/turns/{turn['id']}{action}", json=body or None)

    both = edit("POST", first, "/merge").json()["turns"]
    assert [each["text"] for each in both] == [f"{WEATHER} {MUSEUM}"]
    assert edit("PATCH", second, text="From another tab").json()["error"]["code"] == "turn_changed"
    halves = edit("POST", both[0], "/split", position=len("The weather")).json()["turns"]
    named = edit("POST", halves[1], "/rename", name="Ana").json()["turns"]
    assert [(each["speaker"], each["text"][:7]) for each in named] == [("Ana", "The wea"), ("Ana", "will be")]
    assert edit("PATCH", named[0], language="Spanihs").status_code == 400
    assert edit("DELETE", named[0]).json()["turns"] == named[1:]

    undone = [server.http.post(f"{path}/undo").json().get("turns") for _ in range(5)]
    assert undone == [named, halves, both, [first, second], None]


def test_every_format_is_exported_and_deleting_leaves_no_trace(server, job):
    path, (first, _) = job
    server.http.patch(f"{path}/turns/{first['id']}", json={"text": "Xylophones", "speaker": "Ana"})

    for name, format in FORMATS.items():
        exported = server.http.get(f"{path}/export", params={"format": name})
        assert ("Ana" if name == "rttm" else "Xylophones") in exported.text
        assert str(server.data) not in exported.text
        assert exported.headers["content-disposition"].endswith(f"se%C3%B1al%20_1_{format.extension}")
    assert (
        server.http.get(f"{path}/sound", headers={"Range": "bytes=0-3"}).content == b"\x1aE\xdf\xa3"
    )  # WebM

    assert server.http.delete(path).status_code == 204
    assert server.http.get(path).status_code == 404
    assert not [file for file in server.data.rglob("*") if path[6:] in str(file)]
    assert b"Xylophones" not in (server.data / "jobs.sqlite").read_bytes()


def test_deleting_a_running_job_stops_it(server):
    path = add_job(server, wav(*[two_sentences()] * 100), language="en")
    eventually(lambda: server.http.get(path).json()["status"] == "running")

    assert server.http.get(f"{path}/export?format=txt").status_code == 409
    server.http.delete(path)
    eventually(lambda: server.metric("diglot_jobs_unfinished") == 0)
    assert not list((server.data / "recordings").glob(path[6:]))
