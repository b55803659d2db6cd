"""Whisper with the user's text, on synthesised speech."""

import subprocess
import sys

import numpy as np
import pytest
from speech import EXAMPLE, MUSEUM, SCHOOL, say, silence

from diglot import Options, Segment, Transcriber, Transcript
from diglot.audio import open_audio
from diglot.audio.phrases import speech_runs
from diglot.audio.speech import passages
from diglot.errors import OptionError
from diglot.language.labels import Labelled, Rival
from diglot.pipeline.engine import read_now
from diglot.pipeline.writing import Writers
from diglot.text.options import TextOptions

FORECAST = "The evening stays cloudy and mild in Karnota tomorrow."
MATCH = "Our striker scored two goals against the champions in the final."


@pytest.fixture(scope="module")
def plain(newsroom):
    return Transcriber(newsroom.with_profile(None))


@pytest.fixture(scope="module")
def adapted(newsroom):
    return Transcriber(newsroom)


def segments(transcriber, sound, language="en", **text):
    return list(transcriber.transcribe(sound, Options([language], text=TextOptions(**text))))


def words(*arguments, **text):
    return " ".join(segment.text for segment in segments(*arguments, **text))


def test_a_name_comes_out_right_with_text_or_as_a_keyword(plain, adapted):
    sound = say(FORECAST)
    crowd = [
        f"{first}{second}" for first in ("Bal", "Mor", "Tes", "Vin") for second in ("ido", "ante", "ura")
    ]

    assert "karnota" not in words(plain, sound).lower()
    assert "karnota" in words(adapted, sound).lower()
    base = Transcriber(plain.models.with_model("base"))  # `tiny` barely hears the name
    assert "karnota" not in words(base, sound).lower()
    assert "Karnota" in words(base, sound, keywords=["Karnota", *crowd])


def test_keywords_are_not_planted(plain):
    found = words(plain, say(MUSEUM), keywords=["Karnota", "Musgrave", "Evry", "Openshaw"])

    assert found.strip(".") == MUSEUM.strip(".")


def test_text_that_does_not_fit_changes_nothing(plain, adapted):
    sound = say("Quantum physics explains why frozen helium flows uphill.")

    assert segments(adapted, sound) == segments(plain, sound)


@pytest.mark.parametrize("mixture", ["parallel", "block"])
def test_the_winner_tags_each_turn(adapted, mixture):
    sound = np.concatenate([say(FORECAST), silence(2.5), say(MATCH)])

    found = segments(adapted, sound, mixture=mixture)

    assert [(each.topic, each.style) for each in found] == [("weather", "planned"), ("sports", "spontaneous")]


def test_given_blocks_stand(adapted):
    blocks = Transcript((Segment(0, 60, "", topic="sports", style="planned"),))

    (found,) = segments(adapted, say(FORECAST), mixture="oracle", blocks=blocks)

    assert (found.topic, found.style) == ("sports", "planned")


def test_the_words_overturn_a_doubtful_language(newsroom):
    with open_audio(say(MATCH)) as recording:
        (passage,) = passages(recording.blocks())
    # Both are written by Whisper's English, so only the text can tell which was spoken.
    labels = [Labelled(phrase, "es", 0.7, "en", Rival("en", 0.3, "en")) for phrase in speech_runs(passage)]

    writer = Writers(newsroom).start(Options(), read_now)
    (spoken,) = writer.write(passage, labels, lambda label: newsroom.whisper, lambda share: None)

    assert (spoken.label.language, spoken.topic) == ("en", "sports") and spoken.label.confidence > 0.9


def test_a_prompt_sets_the_spelling_and_sampling_repeats(plain):
    sound = say(SCHOOL, "es-419")

    assert "Karnota" in words(plain, say(FORECAST), prompt="News from Karnota. It is raining in Karnota.")
    assert (
        words(plain, sound, "es", temperature=1)
        == words(plain, sound, "es", temperature=1)
        != words(plain, sound, "es")
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ({"mixture": "best"}, "choose from"),
        ({"mixture": "oracle"}, "--blocks"),
        ({"weight": float("nan")}, "weight"),
        ({"temperature": -1}, "temperature"),
        ({"keywords": "Xinzo"}, "not one string"),
    ],
)
def test_bad_options(adapted, text, message):
    with pytest.raises(OptionError, match=message):
        segments(adapted, silence(1), **text)


def test_the_command_needs_no_compiled_code_to_use_text(newsroom, tmp_path):
    (tmp_path / "names.txt").write_text("Karnota\n")
    (tmp_path / "blocks.csv").write_text("start,end,topic\n0,60,travel\n")
    script = (
        "import sys; from diglot.cli import app; app(sys.argv[1:], standalone_mode=False); "
        "assert 'numba' not in sys.modules"
    )
    options = ["--profile", newsroom.profile.folder, "--keywords", "names.txt", "--blocks", "blocks.csv"]
    command = [
        sys.executable,
        "-c",
        script,
        "transcribe",
        EXAMPLE,
        "-l",
        "en",
        "--end",
        "3.3",
        "-f",
        "csv",
        *options,
    ]

    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    assert result.returncode == 0, result.stderr
    assert "travel" in result.stdout and "Good morning" in result.stdout
