"""Scenes with known talkers are mixed into channels; each sentence must come out whole, and once."""

import csv

import numpy as np
import pytest
from audio.media import Heard, encode, ffmpeg, place, tune, voice
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import fftconvolve

from diglot.audio import SAMPLE_RATE, AudioOptions, open_audio
from diglot.errors import AudioError

SECONDS = 22  # more than one window of decisions
LENGTH = SECONDS * SAMPLE_RATE
TURNS = [(0, 1), (1, 4.5), (0, 7.6), (1, 11), (0, 14.5), (1, 18)]  # talker and time; each lasts 3 s


@pytest.fixture(scope="module", params=["synthetic", "real"])
def sentences(request):
    if request.param == "synthetic":
        return [voice(3, seed, pitch=(115, 190)[seed % 2]) for seed in range(6)]
    corpus = request.getfixturevalue("corpus")
    with (corpus / "voices.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
    clips = (Heard(corpus / row["path"]).lanes[0] for row in rows[::11] if row["split"] == "train")
    long_enough = (clip[: 3 * SAMPLE_RATE] for clip in clips if len(clip) >= 3 * SAMPLE_RATE)
    return [0.05 * clip / clip.std() for _, clip in zip(range(6), long_enough, strict=False)]


def talkers(sentences, turns=TURNS):
    said = list(zip(turns, sentences, strict=False))
    return np.array(
        [place(SECONDS, *((time, clip) for (who, time), clip in said if who == talker)) for talker in (0, 1)]
    )


def hiss(level, channels=2):
    return np.random.default_rng(1).normal(0, level, (channels, LENGTH))


def later(sound, seconds):
    return place(SECONDS, (seconds, sound))


def in_room(sound, seed):
    """Heard from across a room whose echo dies in half a second."""
    response = np.random.default_rng(seed).normal(size=8000) * np.logspace(0, -3, 8000)
    response[0] = 0.7 * np.linalg.norm(response)
    return fftconvolve(sound, response / np.linalg.norm(response))[:LENGTH]


def music(seed):
    return sum(later(0.03 * tune(SECONDS, seed=seed + part), part * 0.04) for part in range(3))


def shares(lanes, talker, time):
    """For each lane, the share of the sentence's energy that falls where that lane is not silent."""
    span = slice(round(time * SAMPLE_RATE), round((time + 3) * SAMPLE_RATE))
    energy = (talker[span] ** 2).reshape(-1, 160).sum(axis=1)
    return lanes[:, span].reshape(len(lanes), -1, 160).any(axis=2) @ energy / energy.sum()


def lane_of_each_sentence(lanes, talk):
    found = []
    for who, time in TURNS:
        ranked = np.sort(share := shares(lanes, talk[who], time))
        assert ranked[-1] > 0.97 and ranked[-2] < 0.05, f"the sentence at {time} s is spread as {share}"
        found.append(int(np.argmax(share)))
    return found


SHARED = {
    "identical": lambda m: [m, m],
    "inverted": lambda m: hiss(0.001) + np.array([m, -m]),
    "quieter left": lambda m: hiss(0.0002) + np.array([0.1 * m, m]),
    "quieter and inverted": lambda m: hiss(0.001) + np.array([m, -0.3 * m]),
    "delayed 8 ms": lambda m: hiss(0.001) + np.array([m, later(m, 0.008)]),
    "delayed 80 ms": lambda m: hiss(0.001) + np.array([later(m, 0.08), m]),
    "noisy": lambda m: hiss(0.015) + np.array([m, m]),
    "very quiet": lambda m: 1e-4 * (hiss(0.001) + np.array([m, m])),
    "two microphones in a room": lambda m: hiss(0.001) + np.array([in_room(m, 1), in_room(m, 2)]),
    "over stereo music": lambda m: [m + music(10), m + music(20)],
}


@pytest.mark.parametrize("mix", SHARED)
def test_what_both_channels_share_comes_once_and_stays_in_its_lane(sentences, mix):
    talk = talkers(sentences)
    channels = np.array(SHARED[mix](talk.sum(axis=0)))
    lanes = Heard(channels).lanes

    [lane] = set(lane_of_each_sentence(lanes, talk))
    assert 0.6 < lanes[lane].std() / channels.std(axis=1).max() < 1.2


def test_identical_channels_give_the_very_signal():
    lanes = Heard(np.array([tune(5), tune(5)])).lanes

    np.testing.assert_allclose(lanes[0], tune(5), atol=1e-6)
    assert not lanes[1].any()


def test_a_lossy_copy(sentences, tmp_path):
    talk = talkers(sentences)
    by_phone = Heard(encode(tmp_path / "a.gsm", talk.sum(axis=0), "-ar 8000")).lanes[0]
    path = encode(tmp_path / "a.mp3", [talk.sum(axis=0), by_phone], "-b:a 32k")

    assert len(set(lane_of_each_sentence(Heard(path).lanes, talk))) == 1


LEAKING = {
    "crosstalk": lambda a, b: hiss(0.0002) + np.array([a + 0.05 * b, b + 0.05 * a]),
    "line echo": lambda a, b: hiss(0.0002) + np.array([a + 0.1 * later(b, 0.12), b + 0.1 * later(a, 0.3)]),
    "a microphone each": lambda a, b: (
        hiss(0.0002) + np.array([a + 0.15 * in_room(b, 1), b + 0.15 * in_room(a, 2)])
    ),
    "unequal levels": lambda a, b: hiss(0.00005) + np.array([a + 0.05 * b, 0.2 * (b + 0.05 * a)]),
}
PANNED = {"panned over music": lambda a, b: [a + 0.35 * b + music(10) / 2, b + 0.35 * a + music(20) / 2]}


@pytest.mark.parametrize("mix", LEAKING | PANNED)
def test_a_party_heard_in_the_other_channel_comes_once_in_its_own_lane(sentences, mix):
    talk = talkers(sentences)
    lanes = Heard(np.array((LEAKING | PANNED)[mix](*talk)), channel_names=("agent", "customer")).lanes

    assert lane_of_each_sentence(lanes, talk) == [who for who, _ in TURNS]


OVERLAPPING = [(0, 1), (1, 3), (0, 8), (1, 8.2), (0, 14), (1, 15.5)]


@pytest.mark.parametrize("mix", LEAKING)
def test_overlapping_talk_keeps_both_despite_leakage(sentences, mix):
    talk = talkers(sentences, OVERLAPPING)
    lanes = Heard(np.array(LEAKING[mix](*talk))).lanes

    assert min(shares(lanes, talk[who], time)[who] for who, time in OVERLAPPING) > 0.97


@pytest.mark.parametrize("gain", [1, 0.03])
def test_separate_parties_pass_through_untouched(sentences, gain):
    channels = talkers(sentences, OVERLAPPING) * [[1], [gain]] + hiss(0.0002)

    np.testing.assert_allclose(Heard(channels).lanes, channels, atol=1e-7)


@pytest.mark.parametrize("silence", [0, 20])
def test_a_call_that_opens_with_a_prompt_on_both_channels(sentences, silence):
    prompt = place(8, (0, 4 * music(1)[: 4 * SAMPLE_RATE]), (4.5, voice(3, seed=99, pitch=220)))
    opening = np.tile(np.concatenate([np.zeros(silence * SAMPLE_RATE), prompt]), (2, 1))
    talk = talkers(sentences, OVERLAPPING)
    lanes = Heard(np.hstack([opening, talk + hiss(0.0002)])).lanes

    assert sorted(shares(lanes, opening[0], silence + 4.5)) == pytest.approx([0, 1], abs=0.01)
    call = lanes[:, opening.shape[1] :]
    assert min(shares(call, talk[who], time)[who] for who, time in OVERLAPPING) > 0.99


def test_a_call_that_ends_with_a_prompt_on_both_channels(sentences):
    talk, prompt = talkers(sentences), voice(3, seed=99, pitch=220)
    lanes = Heard(np.hstack([talk + hiss(0.0002), [prompt, prompt]])).lanes

    assert sorted(shares(lanes[:, LENGTH:], prompt, 0)) == pytest.approx([0, 1], abs=0.03)


@pytest.mark.parametrize("count", [3, 4, 9])
def test_a_meeting_with_more_microphones_than_talkers(sentences, tmp_path, count):
    talk = talkers(sentences)
    gains = np.full((count, 2), 0.1)
    gains[2, 0] = gains[0, 1] = 1
    path = encode(tmp_path / "a.wav", gains @ talk + hiss(0.0002, count))

    assert lane_of_each_sentence(Heard(path).lanes, talk) == [2, 0] * 3


def test_surround_is_one_lane_unless_its_channels_are_named(tmp_path):
    channels = np.zeros((6, 3 * SAMPLE_RATE))
    channels[2] = tune(3)
    path = encode(tmp_path / "a.flac", channels)

    np.testing.assert_allclose(Heard(path).lanes, [0.7 * tune(3)], atol=1e-4)
    np.testing.assert_allclose(Heard(path, channel_names=tuple("abcdef")).lanes, channels, atol=1e-4)


def test_channel_names_must_match_the_channels():
    with pytest.raises(AudioError, match="has 1 channel, so 2 channel names do not fit"):
        open_audio(tune(1), AudioOptions(channel_names=("agent", "customer")))


def test_a_real_call_keeps_both_parties(corpus):
    path = corpus / "formats" / "know.sph"
    decoded = ffmpeg("-i", path, "-ar", 16000, "-f", "f32le", "-")
    channels = np.frombuffer(decoded, "<f4").reshape(-1, 2).T

    np.testing.assert_allclose(Heard(path).lanes, channels, atol=0.002)


@settings(max_examples=25)
@given(
    gains=st.lists(st.tuples(*[st.sampled_from([0, 0.02, 0.5, -1, 1])] * 2), min_size=2, max_size=4),
    length=st.integers(5, 3 * SAMPLE_RATE),
)
def test_no_mix_changes_the_length_or_silences_every_lane(gains, length):
    channels = np.array(gains) @ [voice(3, 1)[-length:], voice(3, 2, pitch=200)[-length:]]
    lanes = Heard(channels).lanes

    assert lanes.shape == channels.shape
    assert np.linalg.norm(lanes) >= 0.5 * np.linalg.norm(channels, axis=1).max()
