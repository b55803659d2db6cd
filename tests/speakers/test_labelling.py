"""Who speaks: on planted voiceprints, where the answer is known, and on real speech."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from speech import MUSEUM, WEATHER, say, silence
from transformers import audio_utils

from benchmarks.runs import score
from benchmarks.shows import join, read_table
from diglot import Options, Transcriber
from diglot.adaptation.voices import adapt_voices
from diglot.audio.phrases import Phrase
from diglot.errors import ModelError, OptionError
from diglot.formats.clips import Clip
from diglot.language.labels import Labelled, Rival
from diglot.pipeline.speaking import Guess, _with_habits
from diglot.speakers import prints
from diglot.speakers.cast import Cast, Identity, Voice
from diglot.speakers.classes import fit_mixture
from diglot.speakers.options import MOST_SPEAKERS, SpeakerOptions
from diglot.speakers.outside import filter_bank
from diglot.speakers.tracking import Company, Heard, Person
from diglot.whisper.builder import Builder


def planted(speaker, rng, seconds=3.0):
    """A print whose cosine is about 0.7 with this speaker's others, and about 0 with anyone else's."""
    voice = np.random.default_rng(100 + speaker).normal(size=prints.SIZE)
    embedding = prints.unit(voice + 0.65 * rng.normal(size=prints.SIZE))
    return seconds * np.concatenate([[1, 0], embedding, embedding]).astype(np.float32)


def labels_of(passages, company=None, whole=False, languages=("gl",)):
    rng, company, labels = np.random.default_rng(0), company or Company(Cast()), []
    for speakers in passages:
        pieces = [Heard(planted(speaker, rng), {rng.choice(languages): 3.0}) for speaker in speakers]
        company, people = company.after(pieces, whole)
        labels += [person.label for person in people]
    return labels, company


@settings(max_examples=25)
@given(st.lists(st.lists(st.integers(0, 5), min_size=1, max_size=8), min_size=1, max_size=4))
def test_speakers_keep_their_numbers_across_passages_and_languages(passages):
    spoken = [speaker for passage in passages for speaker in passage]
    order = list(dict.fromkeys(spoken))

    labels, _ = labels_of(passages, languages=("gl", "es"))

    assert labels == [f"Speaker {order.index(speaker) + 1}" for speaker in spoken]


@pytest.mark.parametrize(
    ("count", "whole", "found"), [(2, True, 2), (2, False, 2), (4, True, 4), (4, False, 3)]
)
def test_a_given_number_is_exact_for_a_whole_recording_and_otherwise_a_bound(count, whole, found):
    labels, _ = labels_of([[0, 1, 2, 0, 1, 2]], Company(Cast(), size=count), whole)

    assert len(set(labels)) == found


def test_what_a_line_adds_to_every_voice_does_not_make_them_one():
    rng, line = np.random.default_rng(0), prints.unit(np.random.default_rng(1).normal(size=prints.SIZE))
    voices = np.stack([planted(speaker, rng) for speaker in range(40) for _ in range(2)])
    voices[:, prints.WIDE] = 3 * prints.unit(voices[:, prints.WIDE] / 3 + 0.5 * line)
    steadiness = prints.agreements(voices, np.tile([1, 0], 40)).mean(axis=0)
    crowds = voices.reshape(2, 40, -1).sum(axis=1)

    assert prints.likeness(crowds, crowds)[0, 1] > 0
    assert prints.likeness(crowds, crowds, steadiness)[0, 1] < 0


def test_only_so_many_speakers_are_remembered_and_the_anchor_is_among_them():
    passages = [[0, *range(first, first + 40)] for first in range(1, 400, 40)]

    labels, company = labels_of(passages)

    assert len(company.people) == MOST_SPEAKERS
    assert set(labels[::41]) == {"Speaker 1"}


def test_a_channel_is_one_speaker_whatever_it_sounds_like():
    rng = np.random.default_rng(0)
    pieces = [
        Heard(planted(voice, rng), {"gl": 3}, lane, party=lane) for voice, lane in ((0, 0), (1, 0), (0, 1))
    ]

    _, people = Company(Cast()).after(pieces)

    assert [person.label for person in people] == ["Speaker 1", "Speaker 1", "Speaker 2"]


def test_enrolled_voices_are_named_and_others_numbered_within_their_class(tmp_path):
    rng = np.random.default_rng(1)
    voices = {
        "Anna": Voice(np.stack([planted(0, rng, 60)] * 2)),
        "guest 1": Voice(np.stack([planted(9, rng)] * 2)),
    }
    classes = {name: fit_mixture(planted(voice, rng)[None]) for name, voice in (("guest", 1), ("caller", 2))}
    Cast(voices, classes).save(tmp_path)

    labels, _ = labels_of([[1, 0, 2], [0, 1]], Company(Cast.load(tmp_path)))

    assert labels == ["guest 2", "Anna", "caller 1", "Anna", "guest 2"]


def test_the_most_particular_set_serves_and_only_in_its_language():
    cast = Cast(
        served={("speaker", "Anna", "gl"): "a", ("class", "guest", "gl"): "b", ("anyone", "", "gl"): "c"}
    )
    people = [Identity("Anna", "guest", "Anna"), Identity(None, "guest"), Identity()]

    assert [cast.set_for(who, "gl") for who in people] == ["a", "b", "c"]
    assert [cast.set_for(who, "es") for who in people] == [None] * 3


@pytest.mark.parametrize(("hops", "language", "confidence"), [(50, "gl", 0.8), (200, "es", 0.6)])
def test_a_speakers_usual_language_decides_a_short_turn_only(hops, language, confidence):
    label = Labelled(Phrase(0, 0, hops), "es", 0.6, "es", Rival("gl", 0.4, "gl"))
    heard = Heard(np.zeros(1), {"es": 1.0, "gl": 0.5})
    person = Person("Anna", replace(heard, languages={"es": 1.0, "gl": 20.5}))

    (guess,) = _with_habits([Guess(label, heard, person)])

    # Odds of 0.4 to 0.6, times (20 + 4) to (0 + 4) seconds, are 4 to 1.
    assert (guess.label.language, guess.label.confidence) == (language, pytest.approx(confidence))


@pytest.fixture(scope="module")
def transcriber():
    return Transcriber("tiny")


def test_real_speakers_are_told_apart_and_the_enrolled_one_is_named(corpus, transcriber, tmp_path):
    rows = [
        row
        for row in read_table(corpus / "voices.tsv")
        if row["split"] == "train" and float(row["seconds"]) > 3
    ]
    small, big = ([row for row in rows if row["speaker"] == name] for name in ("cs-small", "cs-big"))
    show = join(tmp_path / "show.wav", [*small[:2], big[0], small[2], *big[1:3]])
    clips = [Clip(corpus / row["path"], speaker="Big fish") for row in big[-6:]]
    adapt_voices(clips, tmp_path / "profile", model=transcriber.models)
    enrolled = Transcriber(transcriber.models.with_profile(tmp_path / "profile"))

    transcript = enrolled.transcribe(show.audio, Options(["cs"], beams=1)).transcript()

    assert {segment.speaker for segment in transcript.segments} == {"Speaker 1", "Big fish"}
    assert transcript.segments[-1].speaker == "Big fish"
    assert score(show, transcript).diarisation.confusion_s < 0.5


def speakers_of(transcriber, **options):
    sound = np.concatenate([say(WEATHER), silence(1), say(MUSEUM) * 0.5])
    return [
        one.speaker
        for one in transcriber.transcribe(sound, Options(["en"], beams=1, speakers=SpeakerOptions(**options)))
    ]


def test_speakers_can_be_counted_or_left_out(transcriber):
    assert speakers_of(transcriber) == ["Speaker 1"] * 2
    assert set(speakers_of(transcriber, count=2)) == {"Speaker 1", "Speaker 2"}
    assert speakers_of(transcriber, label=False) == [None] * 2


@pytest.mark.parametrize("shape", [[1, "samples"], [1, "frames", 80]])
def test_a_named_model_decides_in_place_of_the_shipped_one(transcriber, tmp_path, shape):
    """To this one, which gives a stretch of its input, no two sounds are alike."""
    graph = Builder(tmp_path / "model.onnx")
    flat = graph.op("Reshape", graph.input("input", np.float32, shape), [1, -1])
    graph.output(
        "embedding", graph.op("Sin", graph.op("Mul", graph.op("Slice", flat, [1000], [3000], [1]), 1e4))
    )
    graph.save()

    assert len(set(speakers_of(transcriber, model=tmp_path / "model.onnx"))) > 1


def test_bad_speaker_options_are_refused(transcriber, tmp_path):
    (tmp_path / "text.onnx").write_text("not a model")

    with pytest.raises(OptionError, match="1 to 300, not 0"):
        SpeakerOptions(count=0)
    with pytest.raises(OptionError, match="no such file"):
        SpeakerOptions(model=tmp_path / "none.onnx")
    with pytest.raises(ModelError, match=r"text\.onnx: cannot be used as a speaker model"):
        speakers_of(transcriber, model=tmp_path / "text.onnx")


def test_the_filter_bank_is_kaldis_as_transformers_computes_it():
    sound = np.random.default_rng(0).normal(0, 0.1, 8000).astype(np.float32)
    filters = audio_utils.mel_filter_bank(
        257, 80, 20, 8000, 16_000, None, "kaldi", triangularize_in_mel_space=True
    )
    expected = audio_utils.spectrogram(
        sound * 32768,
        np.hamming(400),
        400,
        160,
        512,
        2.0,
        False,
        preemphasis=0.97,
        mel_filters=filters,
        log_mel="log",
        remove_dc_offset=True,
    ).T

    np.testing.assert_allclose(filter_bank(sound), expected - expected.mean(axis=0), atol=2e-3)
