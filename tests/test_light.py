"""Scoring needs no PyTorch or LightGBM, and gives what those would."""

import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import lightgbm
import numpy as np
import pytest
import tiny
import torch
from scipy import signal

from hearsay_core import parallel
from hearsay_core.audio import RATE, prepare
from hearsay_core.detectors import _trees
from hearsay_core.errors import HearsayError
from hearsay_core.features import device, hub, int8
from hearsay_core.features.encoder import Encoder
from hearsay_core.features.int8.graph import Graph, Tensor
from hearsay_core.features.int8.sources import FOLDER_VARIABLE, read_tensors
from scripts.trace_graphs import wanted

VALUES = np.arange(1_000_000, dtype=np.float32)
ENCODER = Encoder(name="ann/encoder", revision="a" * 40)


def tensor(first, stop):
    digest = hashlib.sha256(VALUES[first:stop].tobytes()).hexdigest()
    place = {"file": "model.safetensors", "start": 4 * first, "stop": 4 * stop}
    return Tensor(**place, dtype="float32", shape=(stop - first,), sha256=digest)


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A hub of one file, which sends at most ``most`` bytes before it drops a connection."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            first, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
            self.send_response(served.status)
            self.send_header("Content-Length", str(last + 1 - first))
            self.end_headers()
            served.asked.append((first, last + 1))
            self.wfile.write(served.content[first : last + 1][: served.most])

        def log_message(self, *_):
            pass

    served = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    served.content, served.asked, served.most, served.status = VALUES.tobytes(), [], None, 206
    address = f"http://127.0.0.1:{served.server_port}/"
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setattr(huggingface_hub, "hf_hub_url", lambda *_, **__: address)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", False)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
    monkeypatch.setattr(hub, "_PAUSE_SECONDS", 0)
    threading.Thread(target=served.serve_forever, args=[0.01], daemon=True).start()
    yield served
    served.shutdown()
    served.server_close()


def test_only_the_wanted_ranges_are_fetched(server):
    found = dict(read_tensors(ENCODER, [tensor(10, 20), tensor(30, 40), tensor(900_000, 900_010)]))
    assert server.asked == [(40, 160), (3_600_000, 3_600_040)]
    assert found[tensor(30, 40)].tolist() == list(range(30, 40))


def test_a_dropped_download_goes_on_where_it_broke(server):
    server.most = 1 << 20
    ((_, values),) = read_tensors(ENCODER, [tensor(0, 600_000)])
    assert (values == VALUES[:600_000]).all()
    assert [first for first, _ in server.asked] == [0, 1 << 20, 2 << 20]


@pytest.mark.parametrize(
    ("fault", "said"),
    [({"content": bytes(200)}, "is damaged"), ({"status": 502}, "proxy"), ({"most": 0}, "proxy")],
)
def test_a_bad_download_is_explained(server, fault, said):
    vars(server).update(fault)
    with pytest.raises(HearsayError, match=said):
        list(read_tensors(ENCODER, [tensor(10, 20)]))


def test_a_folder_serves_offline(server, tmp_path, monkeypatch):
    (tmp_path / "model.safetensors").write_bytes(server.content)
    monkeypatch.setenv(FOLDER_VARIABLE, str(tmp_path))
    assert next(read_tensors(ENCODER, [tensor(10, 20)]))[1][0] == 10 and not server.asked


def test_a_checkpoint_of_pickles_points_to_the_conversion(server, tmp_path, monkeypatch):
    monkeypatch.setattr(hub, "_download", lambda *_: tmp_path)
    with pytest.raises(HearsayError, match="Fetch the encoder, once") as refusal:
        hub.checkpoint_folder(ENCODER.name, ENCODER.revision)
    guide = (tiny.REPOSITORY / "book/guides/public-corpora.md").read_text(encoding="utf-8")
    assert refusal.value.args[0].split("'")[1] in guide


def test_the_shipped_models_graphs_come_along_and_need_under_600_mb():
    for encoder, taps in wanted():
        graph = Graph.find(int8.SHIPPED / int8.graph_key(encoder, taps))
        assert graph, "run scripts/trace_graphs.py"
        assert sum(one.stop - one.start for one in {w.tensor for w in graph.weights}) < 600e6


def test_scoring_imports_nothing_of_the_study_extra(tmp_path):
    heavy = "torch", "transformers", "lightgbm", "sklearn", "onnx", "matplotlib", "IPython"
    clip = tiny.REPOSITORY / "params/starter/audio/pool-010.ogg"
    program = (
        f"import sys, hearsay_core; rows = hearsay_core.score({str(clip)!r}, html='page.html')\n"
        f"print(rows['cm-score'].count(), *set({heavy}) & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", program], cwd=tmp_path, capture_output=True)
    assert done.stdout.split() == [b"1"], done.stderr


@pytest.mark.parametrize("grows_apart", [False, True])
def test_the_trees_give_lightgbms_own_scores(grows_apart, monkeypatch):
    monkeypatch.setattr(_trees, "GROWS_APART", grows_apart)
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(400, 4)).astype(np.float32)
    is_fake = inputs.sum(axis=1) > 0
    inputs[::5, 0] = np.nan
    settings = {"objective": "binary", "num_iterations": 20, "verbosity": -1, "num_threads": 1}
    text = _trees.grow(inputs, is_fake, np.ones(400), settings)
    inputs[::7, 1] = np.nan  # In a column that had none in training.
    expected = lightgbm.Booster(model_str=text).predict(inputs, raw_score=True)
    assert _trees.predict(text.encode(), inputs).tolist() == expected.tolist()


@pytest.mark.parametrize("attenuation", [40, 60, 80])
def test_the_low_pass_is_scipys(attenuation):
    count, beta = signal.kaiserord(attenuation, 400 / (RATE / 2))
    expected = signal.firwin(count | 1, 7000, window=("kaiser", beta), fs=RATE)
    assert prepare._low_pass(7000, 400, attenuation) == pytest.approx(expected, abs=1e-12)


def test_mps_is_never_chosen_unasked_and_a_wrong_device_is_named(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    resolved = device._resolved.__wrapped__
    assert [resolved(name) for name in ("auto", "mps", "cpu")] == ["cpu", "mps", "cpu"]
    for wrong in ("gpu", "cuda:63"):
        with pytest.raises(HearsayError, match=device.SETTING):
            resolved(wrong)


def test_a_gpu_is_called_from_one_thread(monkeypatch):
    monkeypatch.setattr(device, "kind", lambda: "mps")
    callers = set(parallel.each(lambda _: device.call(threading.get_ident), range(20)))
    assert len(callers) == 1 and threading.get_ident() not in callers


def test_the_callers_thread_setting_is_put_back():
    before = torch.get_num_threads()
    torch.set_num_threads(3)
    try:
        assert (device.call(torch.get_num_threads), torch.get_num_threads()) == (1, 3)
    finally:
        torch.set_num_threads(before)
