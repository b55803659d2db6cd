"""`diglot adapt text`, and the files that it and `--keywords` read."""

import gzip
import json
from pathlib import Path

import pytest
from speech import say
from text.prose import SPANISH, SPORTS, WEATHER, prose, written
from typer.testing import CliRunner

from benchmarks.shows import write_wav
from diglot import Segment, Transcript, ngram, write_transcript
from diglot.adaptation import text as adaptation
from diglot.adaptation.text import adapt_text
from diglot.adaptation.text_sources import read_sources, without_sentences_of
from diglot.cli import app
from diglot.errors import DiglotError
from diglot.formats.clips import Clip
from diglot.formats.keywords import read_keywords
from diglot.profile import open_profile
from diglot.text import library
from diglot.text.conditions import Condition, Source
from diglot.text.folding import STOP
from diglot.text.options import Recipe

ENGLISH = Condition(("en",))
SUBRIP = (
    "1\n00:00:01,000 --> 00:00:02,000\n[Music] The coast\n<i>will</i>\n\n"
    "2\n00:00:02,000 --> 00:00:03,000\nbe wet. Bye.\n"
)


def loaded(profile):
    return library.load(open_profile(profile).part(library.PART, library.VERSION))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", b"The coast will be wet.\nBye.\n"),
        ("a.TXT", "The coast will\r\nbe wet. Bye.".encode("utf-16")),
        ("a", b"the coast will be wet\nbye\n"),
        ("a.txt.gz", gzip.compress(b"The coast will be wet. Bye.", mtime=0)),
        ("a.srt", SUBRIP.encode()),
    ],
    ids=["plain", "wrapped", "unpunctuated", "gzipped", "subtitles"],
)
def test_each_form_gives_the_same_sentences(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)

    (source,) = read_sources(tmp_path / name, ENGLISH, "utf-8")

    assert source.sentences == ["the coast will be wet", "bye"]


def test_a_transcript_brings_its_own_labels(tmp_path):
    segments = [Segment(0, 1, "Ola.", "gl", topic="news", style="planned"), Segment(1, 2, "Hola.", "es")]
    write_transcript(Transcript(tuple(segments)), tmp_path / "a.json")

    found = read_sources(tmp_path / "a.json", Condition(()), "utf-8")

    assert [(str(each.condition), each.text) for each in found] == [
        ("gl news planned", "ola"),
        ("es", "hola"),
    ]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (b"", {}, "no words"),
        (b"... ?!\n", {}, "no words"),
        (b"caf\xe9", {}, "--encoding"),
        (b"\\data\\\nngram 1=5\n\\1-grams:\n-1 a\n", {}, "a.txt"),
        (b"Fine.", {"languages": []}, "which language"),
        (b"Fine.", {"style": "loud"}, "planned or spontaneous"),
        (b"Fine.", {"recipe": Recipe(smoothing="none")}, "unknown smoothing"),
    ],
)
def test_bad_input_is_named_and_makes_no_profile(tmp_path, content, options, message):
    (tmp_path / "a.txt").write_bytes(content)

    with pytest.raises(DiglotError, match=message):
        adapt_text(tmp_path / "a.txt", tmp_path / "p", model="tiny", **{"languages": ["en"]} | options)

    assert not (tmp_path / "p" / "profile.json").exists()


@pytest.mark.parametrize(
    "content", ["Yes.", "One line, again and again and again.\n" * 300, "我去北京。他在上海。\n" * 20]
)
def test_very_little_text_still_makes_a_model(tmp_path, content):
    (tmp_path / "a.txt").write_text(content, encoding="utf-8")

    adapt_text(tmp_path / "a.txt", tmp_path / "p", model="tiny", languages=["en"])

    assert loaded(tmp_path / "p").universal.predictor.beginning((STOP,), content[0].lower()) > 0.2


def test_the_command_shows_weights_perplexity_and_coverage(tmp_path):
    def run(*arguments):
        command = ["adapt", "text", *arguments, "--profile", tmp_path / "p", "--model", "tiny"]
        return CliRunner().invoke(app, list(map(str, command)), catch_exceptions=False).stdout

    sports = written(tmp_path / "sports.txt", SPORTS)
    ngram.save(ngram.WordModel.train(ngram.Text.of(prose(SPANISH, 200))), tmp_path / "es.arpa.gz")
    run(written(tmp_path / "weather.txt", WEATHER), "-l", "en", "--topic", "weather")
    run(tmp_path / "es.arpa.gz", "-l", "es,gl")

    report = json.loads(run(sports, "-l", "English", "--topic", "sports", "-f", "json"))

    fits = {(fit["condition"] or {"topic": "all"})["topic"]: fit for fit in report["mixtures"]}
    assert fits.keys() == {"all", "weather", "sports", None}
    assert fits["sports"]["weights"]["sports.txt"] > 0.9 > fits["all"]["weights"]["sports.txt"] > 0.3
    assert fits["sports"]["perplexity"] < 0.9 * fits["sports"]["universal_perplexity"]
    assert (fits["sports"]["coverage"], report["after"]) == (1, 0) and report["before"] > 0.5
    assert loaded(tmp_path / "p").of_language("gl")[0].predictor.word(("a", "la"), "escuela") > 0.3
    assert "has all this already" in run(sports, "-l", "en", "--topic", "Sports")
    assert "weather" not in run(sports, "-l", "en", "--forget", "--vocabulary-size", "10")
    assert len(loaded(tmp_path / "p").universal.words["words"].tobytes().split()) == 10


def test_captions_lose_what_the_clips_say_however_they_cut_it():
    lines = [
        "good evening",
        "the coast will be",
        "and so it will be wet in the north",
        "the coast",
        "it will be dry",
    ]

    (left,) = without_sentences_of(
        [Source("a", ENGLISH, "\n".join(lines))], ["Good evening! The coast will be wet in the north."]
    )

    assert left.sentences == ["the coast", "it will be dry"]


def test_the_weight_is_tuned_without_the_clips_own_sentences(tmp_path, newsroom, monkeypatch):
    spoken = "Zebras juggle purple marmalade beneath the volcano."
    write_wav(tmp_path / "clip.wav", [say(spoken)])
    (tmp_path / "a.txt").write_text("\n".join([*prose(WEATHER, 100), spoken]))
    known, tune = [], adaptation.tune

    def watched(models, trial, *rest):
        known.append(trial.universal.words["words"].tobytes())
        return tune(models, trial, *rest)

    monkeypatch.setattr(adaptation, "tune", watched)
    clips = [Clip(tmp_path / "clip.wav", text=spoken)]

    report = adapt_text(tmp_path / "a.txt", tmp_path / "p", model=newsroom, languages=["en"], tune_on=clips)

    (tuning,), final = report.tunings, loaded(tmp_path / "p")
    assert b"weather" in known[0] and b"marmalade" not in known[0]
    assert b"marmalade" in final.universal.words["words"].tobytes()
    assert (tuning.words, len(tuning.errors), final.weights) == (7, 5, {"en": tuning.weight})
    assert tuning.errors[tuning.weight] <= min(tuning.errors.values()) + 1 / 7


def test_clips_can_be_the_text(tmp_path):
    clips = [Clip(Path("unread.wav"), "es", text=line) for line in prose(SPANISH, 30)]

    report = adapt_text(clips, tmp_path / "p", model="tiny")

    assert report.kept and str(loaded(tmp_path / "p").universal.condition) == "es"


@pytest.mark.parametrize(
    "content",
    [
        "Xinzo\nA Coruña\n",
        "\ufeff# towns\r\n\r\n Xinzo \r\nA Coruña",
        '"Xinzo",3\n"A Coruña";2.5',
        "Xinzo, A Coruña",
    ],
)
def test_keyword_lists_as_people_save_them(tmp_path, content):
    (tmp_path / "names").write_bytes(content.encode())

    assert read_keywords(tmp_path / "names") == ["Xinzo", "A Coruña"]
