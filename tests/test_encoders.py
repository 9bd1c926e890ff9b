import subprocess
import sys

import feature_pins
import numpy as np
import onnx
import pytest
import tiny
import torch
import transformers
from onnxruntime import InferenceSession
from onnxruntime.quantization import quantize_dynamic

from hearsay_core.audio.effects import change_speed
from hearsay_core.audio.prepare import Preparation, prepare
from hearsay_core.errors import HearsayError
from hearsay_core.features import extract, int8
from hearsay_core.features.activations import activations
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.frames import Frames
from hearsay_core.features.moments import Moments
from hearsay_core.features.network import Network
from hearsay_core.study import training
from hearsay_core.study.clips import load_data
from hearsay_core.study.tables import Tables

LARGE = {"do_stable_layer_norm": True, "feat_extract_norm": "layer", "num_hidden_layers": 3}
ARCHITECTURES = {
    "wav2vec2": ("wav2vec2", {"num_hidden_layers": 3}),
    "xls-r": ("wav2vec2", LARGE),
    "wavlm": ("wavlm", {"num_hidden_layers": 3}),
    "wavlm-large": ("wavlm", LARGE),
    # The stock encoder takes one length only; this makes it 1 s.
    "whisper": ("whisper", {"encoder_layers": 3, "max_source_positions": 50}),
    "w2v-bert": ("w2v_bert", {"num_hidden_layers": 3}),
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
    front = {
        "whisper": transformers.WhisperFeatureExtractor(chunk_length=1),
        "wav2vec2-bert": transformers.SeamlessM4TFeatureExtractor(),
    }.get(model.config.model_type, transformers.Wav2Vec2FeatureExtractor())
    inputs = front(wave, sampling_rate=16000, return_tensors="pt")
    with torch.inference_mode():
        body = model.encoder if whisper else model
        return body(**inputs, output_hidden_states=True).hidden_states


def test_hidden_states_equal_those_of_transformers(encoder):
    [(_, found)] = activations(encoder, HIDDEN, [tiny.voice(0)])
    expected = stock_hidden_states(encoder, tiny.voice(0))
    for tap in HIDDEN:
        torch.testing.assert_close(found[tap], expected[tap[1]][0].numpy(), atol=1e-4, rtol=1e-4)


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


@pytest.fixture
def converted(tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "folder", lambda: tmp_path / "converted")
    return tmp_path / "converted"


def test_int8_is_close_to_float32_at_any_length_and_in_any_company(encoder, converted):
    taps = (("hidden", 0), ("hidden", 1), ("inner", 2))
    waves = [
        tiny.voice(0),
        tiny.voice(1) * 30,
        *(tiny.voice(2, seconds=s) for s in (0.04, 0.6, 2.3)),
    ]
    reduced = encoder.model_copy(update={"precision": "int8"})
    exact, fast = (dict(activations(one, taps, waves)) for one in (encoder, reduced))
    for index, wave in enumerate(waves):
        [(_, alone)] = activations(reduced, taps, [wave])
        for tap in taps:
            torch.testing.assert_close(fast[index][tap], alone[tap])
            error = np.linalg.norm(fast[index][tap] - exact[index][tap])
            assert error < 0.05 * np.linalg.norm(exact[index][tap])
        assert not np.allclose(fast[index]["inner", 2], exact[index]["inner", 2])


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_a_tap_does_not_depend_on_which_others_are_read(encoder, converted, precision):
    encoder, wave = encoder.model_copy(update={"precision": precision}), tiny.voice(0)
    features = [
        Moments(encoder=encoder, taps=[("inner", 1), ("inner", 2), ("inner", 3)]),
        Frames(encoder=encoder, taps=HIDDEN, average=3),
    ]
    together = extract(features, [wave])
    for feature in features:
        alone = feature.parts()[1].of(wave)
        axis = int(isinstance(feature, Frames))
        np.testing.assert_array_equal(alone, together[feature][0].take([1], axis))


@pytest.mark.parametrize("precision", ["float32", "int8"])
def test_whisper_takes_a_wave_past_its_limit_in_pieces(tmp_path, converted, precision):
    folder = tiny.checkpoint(tmp_path / "encoder", max_source_positions=50)
    encoder, wave = Encoder(name=str(folder), precision=precision), tiny.voice(0, seconds=2.4)
    found = dict(activations(encoder, HIDDEN, [wave, *np.split(wave, 3)]))
    pieces = [found[index]["hidden", 2] for index in (1, 2, 3)]
    assert found[0]["hidden", 2].shape == (120, 16)
    torch.testing.assert_close(found[0]["hidden", 2], np.concatenate(pieces))


@pytest.mark.parametrize(("samples", "frames"), [(480_159, 1500), (480_160, 1501), (533_333, 1667)])
def test_whisper_runs_on_both_sides_of_thirty_seconds(tmp_path, samples, frames):
    network = Network(Encoder(name=str(tiny.checkpoint(tmp_path))), HIDDEN[:2])
    found = network(torch.from_numpy(np.resize(tiny.voice(0), (1, samples))))["hidden", 1]
    assert found.shape == (1, frames, 16) and found.isfinite().all()


def test_a_slowed_window_of_thirty_seconds_runs(tmp_path):
    settings = Preparation(window_seconds=30)
    wave = prepare(
        tiny.voice(0, seconds=31), settings, degrade=lambda crop: change_speed(crop, 0.98)
    )
    frames = Frames(encoder={"name": str(tiny.checkpoint(tmp_path))}, taps=HIDDEN).of(wave)
    assert len(frames) == len(wave) // 320 > 1500


def test_w2v_berts_inner_tap_is_the_second_block_after_its_nonlinearity(tmp_path):
    encoder = Encoder(name=str(tiny.checkpoint(tmp_path, "w2v_bert")), precision="float32")
    model, expected = transformers.AutoModel.from_pretrained(tmp_path).eval(), []
    block = model.encoder.layers[1].ffn2
    block.intermediate_act_fn.register_forward_hook(lambda _, __, out: expected.append(out[0]))
    front = transformers.SeamlessM4TFeatureExtractor()
    model(**front(tiny.voice(0), sampling_rate=16000, return_tensors="pt"))
    [(_, found)] = activations(encoder, [("inner", 2)], [tiny.voice(0)])
    torch.testing.assert_close(
        found["inner", 2], expected[0].detach().numpy(), atol=1e-5, rtol=1e-3
    )
    with pytest.raises(HearsayError, match="has no conv activations"):
        Network(encoder, [("conv", 1)])
    tiny.checkpoint(tmp_path, "w2v_bert", position_embeddings_type="rotary")
    with pytest.raises(HearsayError, match="position_embeddings_type is 'rotary'"):
        Network(encoder, HIDDEN)


@pytest.mark.parametrize("seconds", [0.1, 2])  # Two seconds reach past the furthest distance.
def test_w2v_bert_gives_the_same_values_when_rearranged_for_int8(tmp_path, seconds):
    encoder = Encoder(name=feature_pins.seeded_checkpoint(tmp_path, "w2v_bert"))
    waves = torch.from_numpy(np.stack([tiny.voice(seed, seconds=seconds) for seed in (0, 1)]))
    taps = [*HIDDEN, ("inner", 2)]
    stock, rearranged = (Network(encoder, taps, for_int8=flag)(waves) for flag in (False, True))
    torch.testing.assert_close(rearranged, stock, atol=1e-4, rtol=1e-4)


def test_w2v_bert_in_int8_quantises_its_layers_up_to_the_tap_and_not_its_input(tmp_path, converted):
    encoder = Encoder(name=str(tiny.checkpoint(tmp_path / "encoder", "w2v_bert")))
    taps, wave = [("hidden", 0), ("inner", 2)], torch.from_numpy(tiny.voice(0))[None]
    fast, exact = int8.Quantised(encoder, taps)(tiny.voice(0)), Network(encoder, taps)(wave)
    torch.testing.assert_close(fast["hidden", 0], exact["hidden", 0][0].detach().numpy())
    [file] = converted.glob("*/graph.onnx")
    graph = onnx.load(file, load_external_data=False).graph
    operations = [node.op_type for node in graph.node]
    # A layer has 4 feed-forward, 4 attention and 2 pointwise products. The last follows the tap.
    assert (operations.count("MatMulInteger"), operations.count("Conv")) == (19, 2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_one_huge_frame_does_not_round_the_others_away_in_int8(tmp_path):
    folder = feature_pins.seeded_checkpoint(tmp_path, "w2v_bert")
    body = Network(Encoder(name=folder), HIDDEN, for_int8=True).body
    product = body.encoder.layers[0].ffn1.output_dense.requires_grad_(False)
    states = torch.rand(1, 10, 32, generator=torch.Generator().manual_seed(0))
    states[0, 0] *= 1000
    file = tmp_path / "product.onnx"
    torch.onnx.export(product, (states,), file, input_names=["input"], dynamo=False)
    quantize_dynamic(file, file, ["MatMul"], per_channel=True, reduce_range=True)
    [found] = InferenceSession(file).run(None, {"input": states.numpy()})
    np.testing.assert_allclose(found[0, 1:], product(states)[0, 1:], atol=0.05)


def test_a_converted_encoder_runs_without_torch(tmp_path, converted):
    folder = tiny.checkpoint(tmp_path / "encoder")
    int8.Quantised(Encoder(name=str(folder)), [("inner", 1)])
    code = f"""
import pathlib, sys, numpy
from hearsay_core.features import moments, int8
int8.folder = lambda: pathlib.Path({str(converted)!r})
encoder = dict(name={str(folder)!r}, precision="int8")
values = moments.Moments(encoder=encoder, taps=[("inner", 1)]).of(numpy.ones(8000, "float32"))
print(values.shape, "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "(1, 2, 32) False\n"


def test_an_encoder_is_converted_once_and_again_when_it_changes_or_is_damaged(
    tmp_path, converted, capsys, caplog
):
    encoder = Encoder(name=str(tiny.checkpoint(tmp_path / "encoder")))

    def run():
        found = int8.Quantised(encoder, HIDDEN)(tiny.voice(0))
        return found["hidden", 2].sum().item(), "Converting" in capsys.readouterr().err

    first, _ = run()
    assert run() == (first, False)
    assert not [line for line in caplog.records if line.name == "root"]
    for name, is_traced in {"0.bin": False, "converted.onnx": False, "graph.onnx": True}.items():
        [file] = converted.glob(f"*/{name}")
        file.write_bytes(file.read_bytes()[:-1] + b"?")
        assert run() == (first, is_traced)
    tiny.checkpoint(tmp_path / "encoder", seed=1)
    assert run()[0] != first


def test_running_out_of_memory_halves_the_batch(encoder, monkeypatch):
    waves, sizes, forward = [tiny.voice(seed) for seed in range(4)], [], Network.encode
    expected = dict(activations(encoder, HIDDEN, waves))

    def cramped(network, batch):
        sizes.append(len(batch))
        if len(batch) > 1:
            raise RuntimeError("MPS backend out of memory (MPS allocated: 8 GB)")
        return forward(network, batch)

    monkeypatch.setattr(Network, "encode", cramped)
    torch.testing.assert_close(dict(activations(encoder, HIDDEN, waves)), expected)
    assert sizes == [4, 2, 1, 1, 1, 1]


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
    with pytest.raises(HearsayError, match="Unknown architecture 'bert'"):
        Network(encoder, HIDDEN)


def test_a_run_repeats_elsewhere_and_a_swapped_checkpoint_shows(trained_data, tmp_path):
    def outcome(data):
        scores = training.train(data, "probe", 0).scores["score"].tolist()
        return (
            scores,
            Tables.of(data).inner.fingerprint(["probe"]),
            training.detector_key(data.study, "probe"),
        )

    data = load_data(tiny.workspace(tmp_path))
    before = outcome(data)
    assert before[:2] == outcome(trained_data)[:2]
    tiny.checkpoint(data.study.folder / "encoder", seed=1)
    assert all(new != old for new, old in zip(outcome(data), before, strict=True))
