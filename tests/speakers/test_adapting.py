"""The whole of `adapt voices` with `tiny`, on speech of which it has much to learn."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file
from speech import WEATHER, say, silence
from typer.testing import CliRunner

from benchmarks.shows import write_wav
from diglot import Options, Segment, Transcriber, Transcript, write_transcript
from diglot.adaptation.voices import SecondPass, adapt_voices, training
from diglot.adaptation.voices.ladder import Stage
from diglot.adaptation.voices.lessons import lessons
from diglot.adaptation.voices.network import Network
from diglot.adaptation.voices.report import LeftOut
from diglot.adaptation.voices.sources import rows_of
from diglot.cli import app
from diglot.errors import DataError, DiglotError, ProfileError
from diglot.formats.clips import Clip
from diglot.pipeline.engine import read_now
from diglot.pipeline.models import Models
from diglot.profile import open_profile
from diglot.speakers.options import SpeakerOptions
from diglot.speakers.utterances import Utterance
from diglot.whisper.adapters import shapes
from diglot.whisper.model import Whisper
from diglot.whisper.shortcuts import Shortcut

THINGS = ["train", "museum", "doctor", "market", "teacher", "river"]
# Whisper writes "Mr." and "gray", so a set has something to learn that holds for new sentences too.
LINES = [
    f"Mister Green saw the grey {thing} on {day}."
    for thing in THINGS
    for day in ("Monday", "Tuesday", "Friday", "Sunday")
]
THANKS = "Thank you very much for coming to see us today."
ANNA, BEN = "en-us+anika", "en-us"


@pytest.fixture(scope="module")
def models():
    return Models("tiny")


def clip_of(folder, name, sound, **cells):
    write_wav(folder / f"{name}.wav", [sound])
    return Clip(folder / f"{name}.wav", origin=name, **cells)


@pytest.fixture(scope="module")
def adapted(models, tmp_path_factory):
    folder = tmp_path_factory.mktemp("voices")
    clips = [
        clip_of(folder, f"{number}", say(line, BEN), language="en", speaker="Ben", text=line)
        for number, line in enumerate(LINES[:-1])
    ]
    (folder / "broken.wav").write_bytes(b"RIFF")
    clips += [
        clip_of(folder, "wrong", say(WEATHER, BEN), language="en", speaker="Ben", text=LINES[0]),
        clip_of(folder, "silent", silence(2), language="en", speaker="Ben", text=LINES[0]),
        clip_of(folder, "brief", say("Good morning to you.", ANNA), speaker="Anna"),
        Clip(folder / "broken.wav", speaker="Ben", origin="broken"),
    ]
    steps = []
    report = adapt_voices(
        clips, folder / "profile", model=models, progress=lambda done, _: steps.append(done)
    )
    return folder / "profile", report, steps


def test_bad_rows_are_reported_and_left_out(adapted):
    _, report, _ = adapted

    reasons = {row.origin: row.reason for row in report.left_out}

    assert reasons.keys() == {"wrong", "silent", "brief", "broken"}
    assert "does not match" in reasons["wrong"]
    assert reasons["silent"] == "no speech"
    assert "Anna is not enrolled" in reasons["brief"]
    assert list(report.enrolled) == ["Ben"]


def test_the_ladder_is_climbed_as_far_as_the_speech_allows(adapted):
    profile, report, steps = adapted

    (universal,) = report.sets

    assert [rung.loss_after is not None for rung in universal.rungs] == [True, True, False]
    assert universal.verdicts[0].loss_after < universal.verdicts[0].loss_before
    assert open_profile(profile).describe()["voices"]["sets"] == ["Ben in en"]
    assert steps == sorted(steps)
    assert len(steps) > 8


def test_a_set_hears_its_own_speaker_and_nobody_else(adapted, models):
    used = {}

    def engine(jobs, tick):
        found = read_now(jobs, tick)
        used.update(
            (job.model.vocabulary.decode(one.tokens), bool(job.model.adapters))
            for job, one in zip(jobs, found, strict=True)
        )
        return found

    transcriber = Transcriber(models.with_profile(adapted[0]))

    speakers = [
        {segment.speaker for segment in transcriber.transcribe(sound, Options(["en"]), engine=engine)}
        for sound in (say(LINES[-1], BEN), say(WEATHER, "en-us+klatt"))
    ]

    assert speakers == [{"Ben"}, {"Speaker 1"}]
    assert {"Green" in text: with_set for text, with_set in used.items()} == {True: True, False: False}


def test_enrolling_more_keeps_the_rest_and_needs_no_torch(adapted, tmp_path, monkeypatch):
    profile = tmp_path / "profile"
    shutil.copytree(adapted[0], profile)
    for number, line in enumerate(LINES[:6]):
        clip_of(tmp_path, f"{number}", say(line, ANNA))
    table = tmp_path / "clips.csv"
    table.write_text(
        "Path;Speaker;Text\n" + "".join(f"{number}.wav;Anna;{LINES[number]}\n" for number in range(6))
    )
    monkeypatch.setattr("diglot.adaptation.voices.learner.find_spec", lambda name: None)

    with pytest.raises(DiglotError, match=r"diglot\[adapt\]"):
        adapt_voices(table, profile)
    result = CliRunner().invoke(
        app,
        ["adapt", "voices", str(table), f"--profile={profile}", "--enrol-only", "-fjson"],
        catch_exceptions=False,
    )

    assert list(json.loads(result.stdout)["enrolled"]) == ["Anna"]
    summary = open_profile(profile).describe()["voices"]
    assert (summary["speakers"], summary["sets"]) == (["Ben", "Anna"], ["Ben in en"])


def test_nothing_usable_makes_no_profile(models, tmp_path):
    with pytest.raises(DataError, match="nothing to learn from: quiet: no speech"):
        adapt_voices([clip_of(tmp_path, "quiet", silence(1), speaker="Ben")], tmp_path / "new", model=models)

    assert not (tmp_path / "new").exists()


def test_the_graphs_compute_what_is_trained(tmp_path):
    model, rng = Whisper("tiny", "float32"), np.random.default_rng(0)
    updates = {
        f"{name}.{kind}": rng.normal(0, 0.05, shape).astype(np.float16)
        for name in ("encoder.layers.3.self_attn.q_proj", "encoder.layers.3.self_attn.out_proj")
        for kind, shape in (("down", (384, 8)), ("up", (8, 384)))
    }
    save_file(updates, tmp_path / "correction")
    table = {"kept": np.arange(0, 1536, 2), "shift": rng.normal(0, 0.05, 384)}
    save_file({f"encoder.layers.1.{kind}": tensor for kind, tensor in table.items()}, tmp_path / "thinning")
    model = model.taking(Shortcut(2, tmp_path / "correction", tmp_path / "thinning"))
    tensors = {
        name: rng.normal(0, 0.03, shape).astype(np.float32)
        for name, shape in shapes(model.dimensions).items()
    }
    (lesson,) = lessons(model, [Utterance(say(WEATHER), WEATHER, "en")])
    network = Network(model, torch.float32)

    def run(view):
        decoding = view.decoding(view.encode([lesson.sound], 600))
        return decoding.read(np.array([lesson.given]), range(len(lesson.given)))[0][0]

    adapters = {name: torch.tensor(tensor) for name, tensor in tensors.items()}
    logits = network.logits(network.upper(network.lower(lesson.sound, 600), adapters), lesson.given, adapters)

    np.testing.assert_allclose(run(model.adapted(tensors)), logits.log_softmax(1), atol=5e-3)
    assert np.abs(run(model) - logits.log_softmax(1).numpy()).max() > 0.5
    assert model.adapted(tensors).load() == model.adapted({}).load()
    with pytest.raises(ProfileError, match="does not fit"):
        model.adapted({"memory.gain": np.zeros(3, np.float32)})


def test_an_interrupted_fit_resumes_to_the_same_result(tiny, tmp_path, monkeypatch):
    monkeypatch.setattr(training, "SAVE_EVERY_S", 0)
    trainer, utterances = training.Trainer(tiny), [Utterance(say(WEATHER), WEATHER, "en")]
    stage, losses, loss = Stage("all", 3, 0, 0), [], trainer._loss
    whole = trainer.fit(tiny, stage, utterances)
    monkeypatch.setattr(trainer, "_loss", lambda *arguments: losses.append(1) or loss(*arguments))

    def interrupt():
        if len(losses) == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        trainer.fit(tiny, stage, utterances, tmp_path, interrupt)
    resumed = trainer.fit(tiny, stage, utterances, tmp_path)

    assert len(losses) == stage.steps(0) == 4
    assert whole["encoder.layers.3.fc1.up"].any()
    for name, tensor in whole.items():
        np.testing.assert_allclose(resumed[name], tensor, atol=1e-6)


def test_the_second_pass_learns_sure_turns_and_redoes_unsure_ones(models, monkeypatch):
    monkeypatch.setattr("diglot.pipeline.second_pass._LEAST_SURE_S", 2)
    taught, redone = [], []

    class Watched:
        def learn(self, model, utterances):
            taught.extend(utterance.text for utterance in utterances)
            return SecondPass().learn(model, utterances)

    def engine(jobs, tick):
        redone.extend(len(job.sound) / 16_000 for job in jobs if job.model.adapters)
        return read_now(jobs, tick)

    lines = [THANKS, "Zorvik plathen wubbly sneck."]
    sound = np.concatenate([part for line in lines for part in (say(line), silence(1))])
    options = Options(["en"], beams=1, speakers=SpeakerOptions(second_pass=Watched()))

    segments = list(Transcriber(models).transcribe(sound, options, engine=engine))

    assert taught == [THANKS]
    assert segments[0].text == THANKS
    assert 0 < redone[0] < 4


TURNS = (
    Segment(0, 2, "This sentence goes", "en", speaker="Anna"),
    Segment(2.1, 4, "((on)) [music] {laugh} here.", "en", speaker="Anna"),
    Segment(5, 7, "Well, you know.", "en", speaker="Ben", style="spontaneous"),
    Segment(8, 11, "We talk", "en", speaker="Anna"),
    Segment(9, 12, "at once.", "en", speaker="Ben"),
    Segment(13, 15, "Who am I?", "en", speaker="Speaker 2"),
)


@pytest.mark.parametrize("clean", [False, True])
def test_a_transcript_gives_its_turns(tmp_path, clean):
    write_wav(tmp_path / "show.wav", [silence(1)])
    write_transcript(Transcript(TURNS), tmp_path / "show.en.json")

    found = list(rows_of(tmp_path / "show.en.json", clean, "utf-8"))

    assert [row.reason for row in found if isinstance(row, LeftOut)] == ["two speak at once"] * 2
    assert [
        (row.start, row.end, row.clip.speaker, row.clip.text) for row in found if not isinstance(row, LeftOut)
    ] == [
        (0, 4, "Anna", "This sentence goes on here."),
        *[(5, 7, "Ben", "Well, you know.")] * (not clean),
        (13, 15, None, "Who am I?"),
    ]


@pytest.mark.parametrize("format", ["trs", "vtt"])
def test_speakers_are_enrolled_from_a_recording_and_its_transcript(models, tmp_path, format):
    sounds = [say(line, voice) for line in LINES[:4] for voice in (ANNA, BEN)]
    write_wav(tmp_path / "tape.wav", [np.pad(sound, (0, 80_000 - len(sound))) for sound in sounds])
    turn = Segment(0, 5, LINES[0], "en")
    turns = [replace(turn, start=5 * n, end=5 * n + 4.5, speaker=("Anna", "Ben")[n % 2]) for n in range(9)]
    write_transcript(Transcript(tuple(turns)), tmp_path / f"notes.{format}")
    (tmp_path / "shows.tsv").write_text(f"path\ttranscript\ntape.wav\tnotes.{format}\n")

    report = adapt_voices(tmp_path / "shows.tsv", tmp_path / "profile", model=models, enrol_only=True)

    spoken = [sum(map(len, sounds[first::2])) / 16_000 for first in (0, 1)]
    assert [report.enrolled["Anna"], report.enrolled["Ben"]] == pytest.approx(spoken, abs=1.5)
    assert [row.reason for row in report.left_out] == ["the recording ends before it"]
