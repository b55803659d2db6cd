import numpy as np
import pytest
from speech import WEATHER, say

from diglot import ModelError
from diglot.language.ctc import CtcTokeniser


@pytest.fixture(scope="module", params=[False, True], ids=["base", "large"])
def generated(request, tmp_path_factory):
    """Random weights in each of the family's two layouts, and what `transformers` makes of a sentence."""
    import torch
    import transformers

    torch.manual_seed(0)
    large = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "conv_bias": True}
    sizes = {"hidden_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 48}
    config = transformers.Wav2Vec2Config(
        conv_dim=[16] * 7, initializer_range=0.3, **sizes, **(large if request.param else {})
    )
    model, folder, sound = (
        transformers.Wav2Vec2ForCTC(config).eval(),
        tmp_path_factory.mktemp("ctc"),
        say(WEATHER),
    )
    model.save_pretrained(folder)
    with torch.no_grad():
        return folder, model(torch.tensor((sound - sound.mean()) / sound.std())[None]).logits[0].numpy()


def test_the_graph_agrees_with_transformers(generated):
    folder, expected = generated

    np.testing.assert_allclose(CtcTokeniser.named(str(folder)).logits(say(WEATHER)), expected, atol=5e-3)


def test_changed_weights_are_refused(generated):
    with pytest.raises(ModelError, match="not the weights"):
        CtcTokeniser(str(generated[0]), "0" * 64, 32).logits(say(WEATHER))


def test_real_weights_spell_english():
    letters = dict(zip(range(4, 24), " ETAONIHSRDLUMWCFGYP", strict=True))

    symbols = CtcTokeniser.named("facebook/wav2vec2-base-960h").tokenise(say(WEATHER), {})

    assert "IN THE NORTH" in "".join(letters.get(symbol, "?") for symbol in symbols)


def test_another_kind_of_model_is_refused(tiny):
    with pytest.raises(ModelError, match="not a wav2vec"):
        CtcTokeniser.named(str(tiny.checkpoint.folder))
