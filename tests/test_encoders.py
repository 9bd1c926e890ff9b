import numpy as np
import pytest
import tiny
import torch
import transformers

from hearsay_core import training
from hearsay_core.clips import load_data
from hearsay_core.errors import HearsayError
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.moments import Moments
from hearsay_core.features.network import Network, activations
from hearsay_core.protocol.frozen import fingerprint

LARGE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "num_hidden_layers": 3}
ARCHITECTURES = {
    "wav2vec2": ("wav2vec2", {"num_hidden_layers": 3}),
    "xls-r": ("wav2vec2", LARGE),
    "wavlm": ("wavlm", {"num_hidden_layers": 3}),
    "wavlm-large": ("wavlm", LARGE),
    # The stock encoder takes one length only; this makes it 1 s.
    "whisper": ("whisper", {"encoder_layers": 3, "max_source_positions": 50}),
}
HIDDEN = (("hidden", 0), ("hidden", 1), ("hidden", 2))


@pytest.fixture(scope="module", params=ARCHITECTURES)
def encoder(request, tmp_path_factory):
    family, config = ARCHITECTURES[request.param]
    folder = tiny.checkpoint(tmp_path_factory.mktemp(family), family, **config)
    return Encoder(name=str(folder), precision="float32")


def stock_hidden_states(encoder, wave):
    model = transformers.AutoModel.from_pretrained(encoder.name).eval()
    whisper = model.config.model_type == "whisper"
    front = (
        transformers.WhisperFeatureExtractor(chunk_length=1)
        if whisper
        else transformers.Wav2Vec2FeatureExtractor()
    )
    inputs = front(wave, sampling_rate=16000, return_tensors="pt")
    with torch.inference_mode():
        body = model.encoder if whisper else model
        return body(**inputs, output_hidden_states=True).hidden_states


def test_hidden_states_equal_those_of_transformers(encoder):
    [(_, found)] = activations(encoder, HIDDEN, [tiny.voice(0)])
    expected = stock_hidden_states(encoder, tiny.voice(0))
    for tap in HIDDEN:
        torch.testing.assert_close(found[tap], expected[tap[1]][0], atol=1e-4, rtol=1e-4)


def test_nothing_after_the_last_tap_is_loaded_or_run(encoder):
    network, finished = Network(encoder, [("inner", 2)]), []
    for number, layer in enumerate(network.body.encoder.layers, 1):
        layer.register_forward_hook(lambda *_, number=number: finished.append(number))
    found = network(torch.from_numpy(tiny.voice(0))[None])
    assert (len(network.body.encoder.layers), finished) == (2, [1])
    assert found["inner", 2].shape[-1] == 32


def test_a_clip_does_not_depend_on_its_batch_mates(encoder):
    feature = Moments(encoder=encoder, taps=HIDDEN)
    waves = [tiny.voice(0), tiny.voice(1, seconds=0.6), tiny.voice(2) * 100, tiny.voice(3) / 100]
    [together] = Moments.extract([feature], waves)
    np.testing.assert_allclose(together, [feature.of(wave) for wave in waves], atol=1e-5)


def test_bfloat16_is_close_to_float32(encoder):
    reduced = encoder.model_copy(update={"precision": "bfloat16"})
    exact, fast = (
        Moments(encoder=one, taps=HIDDEN).of(tiny.voice(0)) for one in (encoder, reduced)
    )
    assert 0 < np.linalg.norm(fast - exact) / np.linalg.norm(exact) < 0.05


def test_an_unusable_checkpoint_is_explained(tmp_path):
    encoder = Encoder(name=str(tiny.checkpoint(tmp_path)))
    with pytest.raises(HearsayError, match="it has 2 layers, not 3"):
        Network(encoder, [("hidden", 3)])
    weights = tmp_path / "model.safetensors"
    weights.write_bytes(weights.read_bytes()[:9000])
    with pytest.raises(HearsayError, match="Cannot load the encoder"):
        Network(encoder, HIDDEN)
    weights.unlink()
    with pytest.raises(HearsayError, match="Cannot load the encoder"):
        Network(encoder, HIDDEN)
    transformers.BertConfig().save_pretrained(tmp_path)
    with pytest.raises(HearsayError, match="Unknown encoder family 'bert'"):
        Network(encoder, HIDDEN)


def test_a_run_repeats_elsewhere_and_a_swapped_checkpoint_shows(trained_data, tmp_path):
    def outcome(data):
        scores = training.train(data, "probe", 0).scores["score"].tolist()
        return (
            scores,
            fingerprint(data, ["probe"], None),
            training.detector_key(data.study, "probe"),
        )

    data = load_data(tiny.workspace(tmp_path))
    before = outcome(data)
    assert before[:2] == outcome(trained_data)[:2]
    tiny.checkpoint(data.study.folder / "encoder", seed=1)
    assert all(new != old for new, old in zip(outcome(data), before, strict=True))
