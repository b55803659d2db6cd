"""`identify` and `adapt languages` with real weights."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from speech import EXAMPLE, MUSEUM, SCHOOL, WEATHER, diglot, say, silence

from benchmarks.shows import join, read_table, samples_of, write_wav
from diglot import Identifier, IdentifyOptions, OptionError, Options, ProfileError, Transcriber
from diglot.adaptation.languages import adapt_languages
from diglot.formats.clips import Clip
from diglot.language import storage
from diglot.pipeline.models import Models
from diglot.profile import open_profile, undo

STORED = Path(__file__).with_name("profile-1")


@pytest.fixture(scope="module")
def identifier(small):
    return Identifier(small.models)


def test_a_sentence_is_accepted_with_its_candidates_scores(identifier):
    found = identifier.identify(say(SCHOOL, "es"), IdentifyOptions("English,es-MX"))

    assert (found.language, found.accepted, list(found.scores)) == ("es-MX", True, ["es-MX", "en"])
    assert found.confidence == found.scores["es-MX"] > 0.9


def test_speech_in_none_of_the_candidates_is_not_accepted(identifier):
    found = identifier.identify(say(WEATHER), IdentifyOptions("de,nl"))

    assert found.language in ("de", "nl")
    assert not found.accepted
    assert found.confidence < 0.5


@pytest.mark.parametrize("sound", [silence(3), np.random.default_rng(0).normal(0, 0.1, 48_000), np.ones(100)])
def test_audio_with_no_speech_is_not_accepted(identifier, sound):
    found = identifier.identify(sound, IdentifyOptions(target="en"))

    assert (found.accepted, found.detected, found.speech, found.timeline) == (False, False, 0, ())


def test_a_long_file_gets_a_timeline_that_shows_other_languages_too(identifier):
    parts = [say(WEATHER), say(MUSEUM), say(WEATHER), say(SCHOOL, "es"), say(SCHOOL, "es")]
    sound = np.concatenate([np.append(part, silence(0.5)) for part in parts])
    switch = sum(len(part) / 16_000 + 0.5 for part in parts[:3])

    found = identifier.identify(sound, IdentifyOptions("en,fr", target="fr"))

    assert [turn.language for turn in found.timeline] == ["en", "es"]
    assert found.timeline[1].start == pytest.approx(switch, abs=0.4)
    assert found.shares["en"] == pytest.approx(switch / found.duration, abs=0.05)
    assert (found.language, found.detected) == ("en", False)


def test_the_command_prints_a_line_for_each_file_and_goes_on_past_a_bad_one(tmp_path):
    write_wav(tmp_path / "a.wav", [say(WEATHER)])
    (tmp_path / "b.wav").write_text("not audio")
    write_wav(tmp_path / "c.wav", [silence(1)])

    result = diglot("identify", tmp_path, "--model", "tiny", "--format", "json", "--target", "en")

    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [(Path(one["path"]).name, one["language"], one["detected"]) for one in lines] == [
        ("a.wav", "en", True),
        ("c.wav", None, False),
    ]
    assert result.returncode == 1
    assert "b.wav" in result.stderr


@pytest.mark.parametrize("settings", [{"false_alarm_rate": 1}, {"target": "Klingn"}, {"languages": "en,fy"}])
def test_bad_settings_are_refused(identifier, settings):
    with pytest.raises(OptionError):
        identifier.stream(IdentifyOptions(**settings))


def test_a_profile_of_format_1_opens_and_its_features_have_not_moved(tiny):
    """It holds pieces of the example, with its Spanish enrolled under another name."""
    learned = Models(profile=STORED).listeners().learned

    (heard,) = learned.ears(tiny).hear([samples_of(EXAMPLE)[:48_000]])

    assert (learned.classes, learned.decoded_as) == (("en", "ext"), {"ext": "es"})
    # Another CPU's rounding moves the layers by 0.003, and 0.2 s less silence in front by 0.027.
    moved = np.abs(heard.vector - learned.examples[0].heard.vector)
    assert moved[:-99].mean() < 0.01
    assert moved[-99:].mean() < 0.5
    assert Identifier(profile=STORED).identify(samples_of(EXAMPLE)[56_000:104_000]).language == "ext"


def rows_of(corpus, split, languages):
    return [
        row
        for row in read_table(corpus / "languages.tsv")
        if row["split"] == split and row["language"] in languages
    ]


@pytest.fixture(scope="module")
def base():
    return Models("base")


@pytest.fixture(scope="module")
def enrolled(corpus, base, tmp_path_factory):
    """Kinyarwanda, which Whisper lacks, beside French; and a clip of silence."""
    folder = tmp_path_factory.mktemp("enrolled")
    write_wav(folder / "quiet.wav", [silence(2)])
    rows = [
        f"{corpus / row['path']};{row['language'].upper()}"
        for row in rows_of(corpus, "train", ("rw", "fr"))[::2]
    ]
    (folder / "clips.csv").write_text("\n".join(["Path;Language", "quiet.wav;fr", *rows]))
    return folder / "profile", adapt_languages(folder / "clips.csv", folder / "profile", model=base)


def test_a_language_that_whisper_lacks_is_enrolled(enrolled, corpus, base):
    profile, report = enrolled
    rows = rows_of(corpus, "test", ("rw", "fr", "ru"))[::2]

    found = list(
        Identifier(base.with_profile(profile)).stream().identify_all([corpus / row["path"] for row in rows])
    )

    assert (report.kept, report.by_language["rw"].before) == (True, 1)
    assert report.errors.after < 0.2
    assert "clips.csv:2: no speech" in report.warnings[0]
    pairs = list(zip(found, (row["language"] for row in rows), strict=True))
    assert np.mean([one.language == truth for one, truth in pairs if truth != "ru"]) >= 0.9
    assert np.mean([one.accepted for one, truth in pairs if truth != "ru"]) >= 0.5
    assert sum(one.accepted for one, truth in pairs if truth == "ru") <= 1


def test_enrolled_turns_are_labelled_and_marked_as_decoded_by_another_language(
    enrolled, corpus, base, tmp_path
):
    clips = [row for language in ("rw", "fr") for row in rows_of(corpus, "test", [language])[:3]]
    show, transcriber = join(tmp_path / "show.wav", clips), Transcriber(base.with_profile(enrolled[0]))

    segments = list(
        transcriber.transcribe(show.audio, Options("rw,fr", decode_as={"rw": "Italian"}, beams=1))
    )

    assert [(one.language, one.decoded_as) for one in (segments[0], segments[-1])] == [
        ("rw", "it"),
        ("fr", None),
    ]
    assert transcriber.decoded_as("rw") == enrolled[1].decoded_as["rw"]


def test_clips_with_wrong_labels_leave_the_old_models_in_place(enrolled, corpus, base, tmp_path):
    profile = shutil.copytree(enrolled[0], tmp_path / "profile")
    rows = rows_of(corpus, "test", ("rw", "fr"))[::5]
    clips = [Clip(corpus / row["path"], ("rw", "fr")[index % 2]) for index, row in enumerate(rows)]

    report = adapt_languages(clips, profile, model=base)

    assert not report.kept
    assert open_profile(profile).revision == open_profile(enrolled[0]).revision


def test_what_a_stream_learned_is_saved_only_on_request_and_can_be_undone(enrolled, corpus, base, tmp_path):
    profile = shutil.copytree(enrolled[0], tmp_path / "profile")
    paths = [corpus / row["path"] for row in rows_of(corpus, "test", ("rw", "fr"))[::5]]
    stream = Identifier(base.with_profile(profile)).stream(IdentifyOptions(online=True))

    def examples():
        return len(storage.load(open_profile(profile).part("languages", 1)).examples)

    before, first = examples(), list(stream.identify_all(paths))
    assert [one.path for one in stream.final()] == list(map(str, paths))
    assert examples() == before
    assert stream.save(profile) == sum(one.accepted for one in first) == examples() - before > 0
    with pytest.raises(ProfileError, match="not those that this stream started from"):
        stream.save(profile)
    undo(profile)
    assert examples() == before


def test_a_profile_saved_from_a_stream_does_not_narrow_the_candidates(base, tmp_path):
    stream = Identifier(base).stream(IdentifyOptions("en,de", online=True))
    list(stream.identify_all([say(WEATHER), say(MUSEUM)]))
    stream.save(tmp_path)

    assert Identifier(base.with_profile(tmp_path)).identify(say(SCHOOL, "es")).language == "es"


def test_words_of_clips_spliced_in_mid_sentence_get_their_languages(corpus, small):
    from benchmarks.languages import spliced

    assert spliced([("de", "fr"), ("ru", "en")], 1, "train", small) >= 0.8
