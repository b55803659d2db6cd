import numpy as np
import pytest
import torch
from speech import MUSEUM, SCHOOL, WEATHER, say
from transformers import WhisperFeatureExtractor, WhisperForConditionalGeneration

from diglot.whisper.beams import loop_period
from diglot.whisper.features import mel_filters
from diglot.whisper.model import Whisper
from diglot.whisper.search import Request, Scorer, search


def log_probs_of(model, samples, tokens):
    return model.decoding(model.encode([samples])).read(np.array([tokens]), range(len(tokens)))[0][0]


@pytest.fixture(scope="module")
def reference(tiny):
    tokens = tiny.vocabulary.prompt("en") + tiny.vocabulary.encode(" " + WEATHER)
    features = WhisperFeatureExtractor()(
        say(WEATHER), sampling_rate=16_000, return_tensors="pt"
    ).input_features
    with torch.no_grad():
        model = WhisperForConditionalGeneration.from_pretrained(tiny.checkpoint.folder)
        output = model(features, decoder_input_ids=torch.tensor([tokens]), output_hidden_states=True)
    return tokens, output.logits[0].log_softmax(-1).numpy(), output.encoder_hidden_states[2][0].numpy()


def test_float32_graphs_agree_with_transformers(reference):
    tokens, log_probs, second_layer = reference
    model = Whisper("tiny", "float32")

    np.testing.assert_allclose(log_probs_of(model, say(WEATHER), tokens), log_probs, atol=5e-3)
    np.testing.assert_allclose(
        model.encode_with_layers([say(WEATHER)], [2])[1][0][0], second_layer, atol=5e-3
    )


def test_int8_stays_close_to_float32(tiny, reference):
    tokens, exact, _ = reference

    divergence = (np.exp(exact) * (exact - log_probs_of(tiny, say(WEATHER), tokens))).sum(axis=1)

    assert divergence.mean() < 0.03


@pytest.mark.parametrize("bins", [80, 128])
def test_mel_filters_are_those_of_transformers(bins):
    np.testing.assert_allclose(
        mel_filters(bins), WhisperFeatureExtractor(feature_size=bins).mel_filters, atol=1e-7
    )


@pytest.mark.parametrize(("beams", "frames"), [(1, 1500), (3, 1500), (1, 350)])
def test_a_result_does_not_depend_on_its_batch_neighbours(tiny, beams, frames):
    noise = np.random.default_rng(0).normal(0, 1, 40_000).astype(np.float32)
    sounds, languages = [say("Yes."), say(WEATHER), noise, say(SCHOOL, "es-419")], ["en", "en", "de", "es"]
    requests = [Request(language, most_tokens=40) for language in languages]

    together = search(tiny, tiny.encode(sounds, frames), requests, beams)

    for sound, request, batched in zip(sounds, requests, together, strict=True):
        (alone,) = search(tiny, tiny.encode([sound], frames), [request], beams)
        assert alone.tokens == batched.tokens
        np.testing.assert_array_equal(alone.log_probs, batched.log_probs)
        np.testing.assert_array_equal(alone.attention, batched.attention)


def test_a_result_does_not_depend_on_how_the_cores_are_shared(tiny):
    def decode(model):
        return search(model, model.encode([say(MUSEUM)]), [Request("en")], 3)[0].log_probs

    busy = Whisper("tiny", threads=2)
    busy.expect_much()

    for found in busy.map(decode, [busy, busy.alone()]):
        np.testing.assert_array_equal(found, decode(tiny))


def test_beams_that_share_a_cache_score_as_their_own_text_does():
    model = Whisper("tiny", "float32")
    sound = np.concatenate([say(SCHOOL, "es-419"), say(SCHOOL, "pt"), say(SCHOOL, "it")])

    (best,) = search(model, model.encode([sound]), [Request("es")], beams=4)

    log_probs = log_probs_of(model, sound, model.vocabulary.prompt("es") + list(best.tokens))[3:-1]
    assert len(best.tokens) > 15
    np.testing.assert_allclose(best.log_probs, log_probs[np.arange(len(log_probs)), best.tokens], atol=1e-3)


class Veto(Scorer):
    def __init__(self, tokens):
        self.tokens = tokens

    def start(self):
        return 0

    def advance(self, state, token):
        return (-100.0 if token in self.tokens else 0.0), state + 1


def test_a_scorer_steers_only_its_own_window(tiny):
    requests = [Request("en"), Request("en", scorer=Veto(tiny.vocabulary.encode(" cold")))]

    free, steered = search(tiny, tiny.encode([say(WEATHER)] * 2), requests, beams=2)

    assert " cold" in tiny.vocabulary.decode(free.tokens)
    assert " cold" not in tiny.vocabulary.decode(steered.tokens)
    assert "tomorrow" in tiny.vocabulary.decode(steered.tokens)


@pytest.mark.parametrize(
    ("tokens", "period"),
    [
        ((1, 2, *[7] * 24), 1),
        ((9, *[1, 2, 3] * 8), 3),
        (tuple(range(10)) * 4, 10),
        ((7,) * 23, 0),
        (tuple(range(10)) * 3, 0),
    ],
)
def test_a_long_repetition_is_a_loop(tokens, period):
    assert loop_period(tokens) == period
