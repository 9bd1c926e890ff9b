"""Published detectors, and classes of the user's own."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
import tiny
import yaml
from pydantic import ValidationError

from hearsay_core import metrics
from hearsay_core.audio.decode import decode
from hearsay_core.audio.prepare import Preparation, prepare
from hearsay_core.errors import HearsayError
from hearsay_core.features.examples import from_waves
from hearsay_core.features.published import Published
from hearsay_core.settings import plug_in
from hearsay_core.study.clips import load_data

CODE = """
import numpy as np

def brightness(wave):
    return np.log(np.diff(wave).std())

class Bright:
    def __call__(self, window):
        return [0, brightness(window)]

class Samples:
    def __call__(self, window):
        return window.size

class Cycles:
    def __call__(self, window):
        return np.abs(np.fft.rfft(window)).argmax()

class Three:
    def __call__(self, window):
        return np.log([0.1, 0.2, 0.7])

class Learner:
    def fit(self, waves, is_fake, weights, seed):
        fake, real = (np.mean([brightness(w) for w in waves[side]]) for side in (is_fake, ~is_fake))
        return {"checksum": fake - real}

    def score(self, arrays, waves):
        return [arrays["checksum"] * brightness(wave) for wave in waves]

class Objects(Learner):
    def fit(self, *given):
        return {"model": object()}

class Forgetful(Learner):
    def fit(self, *given):
        pass

class Short(Learner):
    def score(self, arrays, waves):
        return [0]

class Centred(Learner):
    def score(self, arrays, waves):
        scores = np.array(super().score(arrays, waves))
        return scores - scores.mean()
"""
HUB_MODULE = """
import huggingface_hub, torch

class SpectraAASIST(torch.nn.Module, huggingface_hub.PyTorchModelHubMixin):
    def __init__(self):
        super().__init__()
        self.layers = torch.nn.Sequential(torch.nn.Dropout(), torch.nn.Linear(64600, 2))

    def forward(self, waves):
        return self.layers(waves)
"""
WAVE = tiny.voice(0)
TWO = ["real", "synthetic"]


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine.py").write_text(CODE)
    return tmp_path


def detector(folder, **block):
    return plug_in("hearsay_core.detectors", block).located(folder)


def score(folder, wave=WAVE, outputs=TWO, **model):
    found = detector(folder, kind="pretrained", model={"outputs": outputs, **model})
    return found.score({}, from_waves([wave], found.features())).item()


@pytest.mark.parametrize("wanted", [8000, 16000, 24000])
@pytest.mark.parametrize("rate", [8000, 16000, 44100, 48000])
def test_a_tone_reaches_a_detector_at_its_rate_with_pitch_and_duration_kept(folder, rate, wanted):
    tone = 0.3 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)
    wave = prepare(decode(tiny.write_clip(folder / "tone.wav", tone, rate)), Preparation())
    samples, cycles = (
        score(folder, wave, ["synthetic"], python=f"mine.py:{name}", sample_rate=wanted)
        for name in ("Samples", "Cycles")
    )
    assert samples / wanted == pytest.approx(2, abs=0.001)
    assert cycles == 880


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [[1, 2, 3, 4, 5]]),
        ({"pre_emphasis": 0.5}, [[1, 1.5, 2, 2.5, 3]]),
        ({"window_samples": 7}, [[1, 2, 3, 4, 5, 0, 0]]),
        ({"window_samples": 7, "padding": "repeat"}, [[1, 2, 3, 4, 5, 1, 2]]),
        ({"window_samples": 7, "padding": "none"}, [[1, 2, 3, 4, 5]]),
        ({"window_samples": 2, "hop_samples": 2}, [[1, 2], [3, 4], [4, 5]]),
        ({"window_samples": 2, "most_windows": 2}, [[1, 2], [4, 5]]),
    ],
)
def test_windows_are_cut_as_declared(settings, expected):
    model = Published(onnx="model.onnx", outputs=TWO, **settings)
    assert np.array(model.windows(np.arange(1, 6, dtype=np.float32))).tolist() == expected


def test_the_declared_class_order_gives_the_direction(folder):
    three = {"python": "mine.py:Three"}
    assert score(folder, outputs=["synthetic", *TWO], **three) == pytest.approx(np.log(0.8 / 0.2))
    assert score(folder, outputs=["real", *TWO[::-1]], **three) == pytest.approx(np.log(0.2 / 0.8))
    assert score(folder, outputs=["real"], python="mine.py:Samples") == -len(WAVE)
    with pytest.raises(HearsayError, match="gives 3 values, but 'outputs' names 2"):
        score(folder, **three)


def test_an_onnx_file_is_run_window_by_window(folder):
    onnx = pytest.importorskip("onnx")
    graph = """<ir_version: 8, opset_import: ["": 13]>
        peak (float[1, 1, 4] wave) => (float[1, 1, 1] logit) { logit = ReduceMax(wave) }"""
    onnx.save(onnx.parser.parse_model(graph), folder / "peak.onnx")
    wave, model = np.arange(8, dtype=np.float32), {"onnx": "peak.onnx", "outputs": ["synthetic"]}
    assert score(folder, wave, **model, window_samples=4) == (3 + 5 + 7) / 3
    with pytest.raises(HearsayError, match="failed on a window of 8 samples"):
        score(folder, wave, **model)
    (folder / "peak.onnx.data").touch()
    files = detector(folder, kind="pretrained", model=model).files()
    assert files == [folder / "peak.onnx", folder / "peak.onnx.data"]


def test_a_transformers_checkpoint_scores_as_it_does_in_transformers(folder):
    import transformers

    checkpoint = {"name": str(tiny.checkpoint(folder / "model", "wav2vec2"))}
    extractor = transformers.Wav2Vec2FeatureExtractor()
    extractor.save_pretrained(folder / "model")
    with pytest.raises(HearsayError, match="no trained classifier"):
        score(folder, checkpoint=checkpoint)
    network = transformers.AutoModelForAudioClassification.from_pretrained(folder / "model")
    network.save_pretrained(folder / "classifier")
    extractor.save_pretrained(folder / "classifier")
    logits = network(**extractor(WAVE, sampling_rate=16000, return_tensors="pt")).logits[0]
    checkpoint = {"name": "./classifier"}
    assert score(folder, checkpoint=checkpoint) == pytest.approx((logits[1] - logits[0]).item())
    with pytest.raises(HearsayError, match="sample_rate: 16000"):
        score(folder, checkpoint=checkpoint, sample_rate=8000)


def test_a_checkpoints_own_code_runs_only_when_trusted(folder, monkeypatch):
    from transformers import dynamic_module_utils

    monkeypatch.setattr(dynamic_module_utils, "HF_MODULES_CACHE", str(folder / "modules"))
    monkeypatch.syspath_prepend(folder)  # Restores sys.path, to which transformers adds.
    config = {"model_type": "novel", "auto_map": {"AutoConfig": "novel.Config"}}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "novel.py").write_text("raise RuntimeError('the code ran')")
    with pytest.raises(HearsayError, match="trust_remote_code"):
        score(folder, checkpoint={"name": "."})
    with pytest.raises(HearsayError, match="the code ran"):
        score(folder, checkpoint={"name": "."}, trust_remote_code=True)


def test_the_spectra_aasist_block_is_valid_and_drives_a_stand_in_of_the_same_form(tmp_path):
    block = yaml.safe_load((tiny.REPOSITORY / "params/examples/spectra-aasist.yaml").read_text())
    detectors = {"probe": None, **block["detectors"]}
    study = tiny.workspace(tmp_path, {"encoder": None, "detectors": detectors})
    namespace, home = {}, study.folder / "spectra-aasist"
    exec(HUB_MODULE, namespace)
    network = namespace["SpectraAASIST"]().requires_grad_(False)
    network.save_pretrained(home, config={})
    (home / "config.json").write_text("{}")
    (home / "model.py").write_text(HUB_MODULE)
    spectra = study.detector("spectra")
    assert spectra.fusion == "suppress"
    assert {"model.py", "model.safetensors"} <= {path.name for path in spectra.files()}
    window = np.resize(WAVE - 0.97 * np.append(0, WAVE[:-1]), 64600)
    spoof, real = network.layers[1].weight.numpy() @ window + network.layers[1].bias.numpy()
    assert spectra.model.of(WAVE) == pytest.approx(spoof - real, abs=1e-5)


@pytest.mark.parametrize(
    "model",
    [
        {"checkpoint": {"name": "./absent"}},
        {"onnx": "absent.onnx"},
        {"python": "absent.py:Model"},
        {"python": "mine.py:Bright", "uses": ["absent.npy"]},
    ],
)
def test_a_missing_file_is_named_before_any_work(folder, model):
    with pytest.raises(HearsayError, match=r"absent.*(Correct the path|Name a folder)"):
        detector(folder, kind="pretrained", model={"outputs": TWO, **model})


def test_a_model_that_cannot_be_loaded_is_named_with_the_cause(folder):
    shutil.copy(folder / "mine.py", folder / "text.onnx")
    (folder / "broken.py").write_text("import no_such_package")
    for cause, model in {
        r"Cannot load .*text\.onnx": {"onnx": "text.onnx"},
        "no_such_package": {"python": "broken.py:Model"},
        "Did you mean 'Bright'": {"python": "mine.py:Brigth"},
    }.items():
        with pytest.raises(HearsayError, match=cause):
            score(folder, **model)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        ({}, "give 'checkpoint'"),
        ({"onnx": "a.onnx", "python": "a.py:A"}, "give 'checkpoint'"),
        ({"python": "mine.py"}, "file.py:Class"),
        ({"onnx": "a.onnx", "hop_samples": 5}, "needs 'window_samples'"),
        ({"onnx": "a.onnx", "outputs": ["real", "real"]}, "both real and synthetic"),
    ],
)
def test_contradictory_settings_are_refused(model, cause):
    with pytest.raises(ValidationError, match=cause):
        Published(**{"outputs": TWO, **model})


def test_unknown_provenance_may_only_suppress(folder):
    block = {"kind": "pretrained", "model": {"python": "mine.py:Bright", "outputs": TWO}}
    assert detector(folder, **block).fusion == "suppress"
    assert detector(folder, **block, trained_on=["VCTK"], fusion="member").fusion == "member"
    for corpora in ([], ["VCTK", "Unknown"]):
        with pytest.raises(ValidationError, match="may only suppress"):
            detector(folder, **block, trained_on=corpora, fusion="member")


def test_a_custom_class_is_made_with_its_arguments(tmp_path):
    (tmp_path / "gained.py").write_text(
        "class Gained:\n"
        "    def __init__(self, gain=1): self.gain = gain\n"
        "    def score(self, arrays, waves): return [self.gain] * len(waves)\n"
        "    def fit(self, waves, is_fake, weights, seed): return {}\n"
    )
    custom = detector(tmp_path, kind="custom", python="gained.py:Gained", arguments={"gain": 3})
    assert custom.score({}, from_waves([WAVE], custom.features())).tolist() == [3]


def test_outside_detectors_are_validated_like_any_other_and_follow_edits(tmp_path):
    blocks = {
        "theirs": {"kind": "pretrained", "model": {"python": "mine.py:Bright", "outputs": TWO}},
        "mine": {"kind": "custom", "python": "mine.py:Learner"},
    }
    study = tiny.workspace(tmp_path, {"encoder": None, "detectors": {"probe": None, **blocks}})
    (study.folder / "mine.py").write_text(CODE)
    data = load_data(study)
    before = {name: tiny.fold_scores(data, name) for name in blocks}
    (study.folder / "mine.py").write_text(CODE.replace("return np.log(np", "return 2 * np.log(np"))
    for name, growth in {"theirs": 2, "mine": 4}.items():
        scores, is_fake = before[name]["score"], data.clips.loc[before[name]["clip"], "is_fake"]
        assert metrics.eer(scores.to_numpy(), is_fake.to_numpy()) < 0.25
        np.testing.assert_allclose(tiny.fold_scores(data, name)["score"], growth * scores, 1e-5)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("Bright", "fit of .* failed"),
        ("Objects", "'model', which is not numbers"),
        ("Forgetful", "must return a dict"),
        ("Short", "one number a wave"),
        ("Centred", "depend only on its own clip"),
    ],
)
def test_a_custom_class_that_breaks_the_contract_is_told_how(folder, name, cause):
    custom = detector(folder, kind="custom", python=f"mine.py:{name}")
    found = from_waves([WAVE, tiny.voice(1, fake=True)], custom.features())
    found = replace(found, rows=found.rows.assign(is_fake=[False, True], weight=1.0))
    with pytest.raises(HearsayError, match=cause):
        custom.score(custom.fit(found, 0), found)
