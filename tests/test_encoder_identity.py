"""A located encoder names one commit and one precision."""

import shutil
import subprocess
import sys
from pathlib import Path

import huggingface_hub.constants
import pytest

from hearsay_core.detectors.attentive import Attentive
from hearsay_core.detectors.pretrained import Pretrained
from hearsay_core.errors import HearsayError
from hearsay_core.features import architectures, device
from hearsay_core.features.encoder import Encoder
from hearsay_core.scoring import storage

MAIN, TAGGED, ELSEWHERE = "a" * 40, "b" * 40, "c" * 40


@pytest.fixture(autouse=True)
def offline_cache(tmp_path, monkeypatch):
    repository = tmp_path / "models--ann--encoder"
    (repository / "refs").mkdir(parents=True)
    for revision, commit in {"main": MAIN, "v1": TAGGED}.items():
        (repository / "refs" / revision).write_text(commit)
        (repository / "snapshots" / commit).mkdir(parents=True)
        (repository / "snapshots" / commit / "config.json").write_text("{}")
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)


@pytest.mark.parametrize(
    ("revision", "commit"), [(None, MAIN), ("main", MAIN), ("v1", TAGGED), (ELSEWHERE, ELSEWHERE)]
)
def test_a_revision_becomes_a_commit_offline(revision, commit):
    checkpoint = {"name": "ann/encoder", "revision": revision}
    assert Encoder(**checkpoint).located(Path()).revision == commit
    detector = Pretrained(kind="pretrained", model={"checkpoint": checkpoint, "outputs": ["real"]})
    assert detector.located(Path()).model.checkpoint.revision == commit


def test_a_revision_that_cannot_be_resolved_is_named():
    with pytest.raises(HearsayError, match="Cannot download ann/encoder at revision v2"):
        Encoder(name="ann/encoder", revision="v2").located(Path())


@pytest.mark.parametrize(
    ("given", "native", "expected"),
    [("auto", True, "bfloat16"), ("auto", False, "float32"), ("int8", True, "int8")],
)
def test_auto_becomes_the_precision_that_runs(monkeypatch, given, native, expected):
    monkeypatch.setattr(device, "has_bfloat16", lambda: native)
    located = Encoder(name="ann/encoder", precision=given).located(Path())
    assert located.model_dump() == {"name": "ann/encoder", "revision": MAIN, "precision": expected}


def test_a_released_model_with_auto_precision_loads_resolved(tmp_path):
    shutil.unpack_archive(Path(__file__).parent / "data/release-0.2/workspace.zip", tmp_path)
    description = tmp_path / "model/model.json"
    assert '"float32"' in description.read_text()
    description.write_text(description.read_text().replace('"float32"', '"auto"'))
    storage.save(storage.load(tmp_path / "model"), tmp_path / "again")
    expected = "bfloat16" if device.has_bfloat16() else "float32"
    assert f'"precision": "{expected}"' in (tmp_path / "again/model.json").read_text()


def test_a_fine_tuned_detector_names_the_version_of_its_own_architecture(tmp_path, monkeypatch):
    (tmp_path / "config.json").write_text('{"model_type": "wavlm"}')
    detector = Attentive(kind="attentive", encoder={"name": str(tmp_path)}, fine_tune={})
    for name in ("wavlm", "whisper"):
        monkeypatch.setattr(architectures.classes()[name], "version", 99)
    assert detector.versions()["wavlm"] == detector.versions_in_use()["wavlm"] == 99
    assert detector.versions().keys() - detector.versions_in_use().keys() >= {"whisper"}


def test_torch_agrees_about_bfloat16():
    import torch

    if device.kind() != "cpu":
        pytest.skip("beside a GPU, the answer is torch's own")
    assert device.has_bfloat16() == torch.cpu._is_avx512_bf16_supported()


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere, only torch knows the processor")
def test_without_a_gpu_locating_and_versions_need_no_torch():
    code = f"""
import pathlib, sys
from hearsay_core.detectors.ridge import Ridge
from hearsay_core.features import architectures, device
from hearsay_core.scoring import storage
from hearsay_core.detectors.attentive import Attentive
device._GPU_FILES = ()
ridge = Ridge(kind="ridge", encoder=dict(name="ann/absent", revision={ELSEWHERE!r}))
print(ridge.located(pathlib.Path()).versions() == ridge.versions(), "torch" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "True False\n"
