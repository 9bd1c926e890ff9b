"""`hearsay benchmark`: ready-made detectors on labelled corpora."""

import json
from pathlib import Path

import distributed
import numpy as np
import onnx
import pandas as pd
import pytest
import soundfile
import tiny
import transformers
from recordings import SPEECH, marked, marker_scorer

import hearsay_core
from hearsay_core import metrics
from hearsay_core.audio import RATE
from hearsay_core.benchmark import benchmark, models, scoring
from hearsay_core.cli import main
from hearsay_core.errors import HearsayError
from hearsay_core.evaluation import evaluate
from hearsay_core.features import device
from hearsay_core.scoring import storage
from hearsay_core.tables import read_scores

CODE = """
import numpy as np, torch

class Bright:
    labels = ["bona-fide", "Spoof"]
    def __init__(self, gain=1):
        self.gain = gain
    def __call__(self, window):
        if window.size < 400:
            raise ValueError("too short")
        return [0, self.gain * np.log(np.diff(window).std() + 1e-9)]

class Samples:
    def __call__(self, window):
        return window.size + np.abs(window).max()

class Peak(torch.nn.Module):
    labels = ["fake"]
    def forward(self, waves):
        return waves.amax(1) + 1000 * (len(waves) > 1) * getattr(self, "leaks", 0)

class Leaky(Peak):
    leaks = 1
"""


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch, own_journal):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(CODE)
    for corpus, gain in {"loud": 1, "quiet": 0.01}.items():
        for seed in range(12):
            owner = f"fake/tts{seed % 4}" if seed % 2 else f"real/voice{seed % 6}"
            samples = tiny.voice(seed, seed % 2, seconds=0.5 + seed % 3 / 10) * gain
            tiny.write_clip(Path(corpus, owner, f"{seed}.wav"), samples)


def scores(found, model, corpus="loud", condition="clean"):
    return read_scores(found.score_files[condition, model, corpus])


def classifier(folder, labels, **config):
    tiny.checkpoint(Path(folder), "wav2vec2", id2label=dict(enumerate(labels)), **config)
    network = transformers.AutoModelForAudioClassification.from_pretrained(folder).eval()
    extractor = transformers.Wav2Vec2FeatureExtractor(return_attention_mask=bool(config))
    network.save_pretrained(folder)
    extractor.save_pretrained(folder)

    def logits(path):
        inputs = extractor(soundfile.read(path)[0], sampling_rate=RATE, return_tensors="pt")
        return network(**inputs).logits[0].detach().numpy()

    return logits


def test_one_command_writes_scores_tables_and_a_report(capsys):
    options = "--model mine.py:Bright mine.py:Bright gain=-1 name=a&b --corpus loud quiet --out o"
    assert main(["benchmark", *options.split(), "--draws", "100"]) == 0
    said = capsys.readouterr()
    assert "pooled" in said.out and "a_b on loud (clean) does worse than chance" in said.err
    table = pd.read_csv("o/results.csv", index_col=["model", "corpus"])
    own = evaluate("o/scores/loud/Bright.tsv", draws=100).report["intervals"]["eer"]
    row = table.loc["Bright", "loud"]
    assert [row[f"eer_percent{end}"] for end in ("", "_high")] == pytest.approx(
        [100 * own["value"], 100 * own["high"]], abs=0.01
    )
    both = pd.concat(pd.read_csv(file, sep="\t") for file in Path("o").glob("*/*/Bright.tsv"))
    pooled = metrics.eer(both["score"], both["label"] == "fake")
    assert table.loc[("Bright", "pooled"), "eer_percent"] == pytest.approx(100 * pooled, abs=0.01)
    carried = pd.read_csv("o/carried.csv", index_col=["model", "threshold_from", "corpus"])
    assert carried.loc[("Bright", "quiet", "loud"), "false_alarm_rate_percent"] == 100
    assert carried.loc[("Bright", "loud", "quiet"), "false_alarm_rate_percent"] == 0
    assert set(pd.read_csv("o/attacks.csv")["attack"]) == {"tts1", "tts3"}
    assert r"a\_b & " in Path("o/tables.tex").read_text()
    assert Path("o/report.html").read_text(encoding="utf-8").count("<img") == 2


def test_a_model_gets_the_samples_as_they_are_at_its_own_rate():
    samples = np.pad(tiny.voice(0, seconds=0.25) / 100, 3 * RATE)
    soundfile.write("loud/real/voice0/0.wav", samples, 48_000, "FLOAT")
    model = {"source": "mine.py:Samples", "outputs": ["synthetic"], "sample_rate": 48_000}
    found = benchmark([model, model | {"name": "prepared", "prepare": True}], "loud", "o", draws=40)
    expected = len(samples) + np.abs(samples).max()
    assert scores(found, "Samples")["real/voice0/0.wav"] == pytest.approx(expected, abs=1e-2)
    assert scores(found, "prepared")["real/voice0/0.wav"] < expected - RATE


@pytest.mark.parametrize("labels", [["bonafide", "spoof"], ["Fake", "Real"]])
def test_a_checkpoint_scores_as_in_a_plain_loop_and_its_labels_give_the_order(labels):
    logits, fake = classifier("net", labels), int(labels[0] == "bonafide")
    for name, score in scores(benchmark("net", "loud", "o", draws=40), "net").items():
        plain = logits(Path("loud", name))
        assert score == pytest.approx(plain[fake] - plain[1 - fake], abs=1e-5)


def test_padded_batches_give_a_masked_model_the_same_scores(monkeypatch):
    logits = classifier(
        "net", ["real", "fake"], feat_extract_norm="layer", do_stable_layer_norm=True
    )
    monkeypatch.setattr(device, "kind", lambda: "cuda")  # The batches of a GPU, on the processor.
    sizes, forward = [], transformers.Wav2Vec2ForSequenceClassification.forward

    def counting(network, input_values, **others):
        sizes.append(len(input_values))
        return forward(network, input_values, **others)

    monkeypatch.setattr(transformers.Wav2Vec2ForSequenceClassification, "forward", counting)
    for name, score in scores(benchmark("net", "loud", "o", draws=40), "net").items():
        assert score == pytest.approx(np.diff(logits(Path("loud", name))).item(), abs=1e-5)
    assert 12 in sizes


def test_unclear_labels_are_asked_about_and_never_guessed():
    classifier("net", ["LABEL_0", "LABEL_1"])
    with pytest.raises(HearsayError, match=r"LABEL_0, LABEL_1\. .*outputs=real,synthetic"):
        benchmark("net", "loud", "o")
    assert not Path("o").exists()
    assert len(benchmark(["net", "outputs=spoof,bonafide"], "loud", "o", draws=40).table) == 1


def test_an_onnx_file_names_its_outputs_in_its_metadata():
    graph = onnx.parser.parse_model("""<ir_version: 8, opset_import: ["": 13]>
        peak (float[1, N] wave) => (float[1, 1] logit) { logit = ReduceMax(wave) }""")
    onnx.save(graph, "plain.onnx")
    onnx.helper.set_model_props(graph, {"id2label": json.dumps({"0": "bonafide"})})
    onnx.save(graph, "named.onnx")
    with pytest.raises(HearsayError, match="does not label its outputs"):
        benchmark("plain.onnx", "loud", "o")
    found = benchmark(["named.onnx", "mine.py:Peak", "mine.py:Leaky"], "loud", "o", draws=40)
    for module in ("Peak", "Leaky"):  # The second scores otherwise in a batch, so it gets none.
        pd.testing.assert_series_equal(scores(found, "named"), -scores(found, module))


def test_the_shipped_model_scores_as_in_score_and_declines_nothing(monkeypatch):
    for module in (storage, models):
        monkeypatch.setattr(
            module, "load" if module is storage else "_scorer", lambda *_: marker_scorer()
        )
    clips = {"real/a.wav": SPEECH, "fake/b.wav": marked(SPEECH), "real/c.wav": np.zeros(RATE)}
    for name, samples in clips.items():
        tiny.write_clip(Path("calls", name), samples)
    found = scores(benchmark("shipped", "calls", "o", draws=40), "shipped", "calls")
    rows = hearsay_core.score("calls").set_index("filename")["llr"]
    assert found.notna().sum() == 3 and rows.notna().sum() == 2
    assert found[rows.dropna().index].tolist() == pytest.approx(rows.dropna().tolist())


def test_bad_clips_are_counted_by_class_and_named():
    Path("loud/fake/tts1/=broken.wav").write_text("no audio")
    tiny.write_clip(Path("loud/real/voice0/short.wav"), tiny.voice(0)[:100])
    row = benchmark("mine.py:Bright", "loud", "o", draws=40).table.iloc[0]
    assert row[["real", "fake", "unscored_real", "unscored_fake"]].tolist() == [6, 6, 1, 1]
    problems = pd.read_csv("o/unscored.csv", index_col="label")["problem"]
    assert "too short" in problems["real"] and "not a recording" in problems["fake"]


def test_a_killed_run_resumes_and_a_changed_model_or_clip_is_scored_again(monkeypatch):
    monkeypatch.setitem(scoring._SHARD_WAVES, "cpu", 4)
    monkeypatch.setattr(scoring.parallel, "spread", map)
    counted, limit, own = [], 8, models.Outside.scores

    def counting(model, waves, rate):
        if len(counted) >= limit:
            raise KeyboardInterrupt
        counted.extend(waves)
        return own(model, waves, rate)

    monkeypatch.setattr(models.Outside, "scores", counting)
    with pytest.raises(KeyboardInterrupt):
        benchmark("mine.py:Bright", "loud", "o", draws=40)
    limit = 100
    benchmark("mine.py:Bright", "loud", "o", draws=40)
    assert len(counted) == 12
    tiny.write_clip(Path("loud/real/voice0/0.wav"), tiny.voice(99))
    benchmark("mine.py:Bright", "loud", "o", draws=40)
    assert len(counted) == 13
    benchmark(["mine.py:Bright", "gain=2"], "loud", "o", draws=40)
    assert len(counted) == 25


def test_conditions_and_checkpoints_are_the_same_for_every_model():
    tiny.write_clip(Path("long/real/a.wav"), np.pad(SPEECH, 2 * RATE))
    tiny.write_clip(Path("long/fake/b.wav"), SPEECH[: 4 * RATE])
    model = ["mine.py:Samples", "outputs=synthetic"]
    options = {"conditions": ["injection"], "checkpoints": True, "draws": 40}
    found = benchmark([*model, *model, "name=again"], "long", "o", **options)
    lengths = [
        scores(found, "Samples", "long", f"clean-{n}s")["real/a.wav"] // RATE for n in (2, 6)
    ]
    assert lengths == [2, 6] and len(found.table) == 2 * 2 * 7
    first, second = (scores(found, name, "long", "injection") for name in ("Samples", "again"))
    assert first.equals(second) and not first.equals(scores(found, "Samples", "long"))


def test_a_table_is_read_with_its_test_subset_and_its_further_columns():
    files = sorted(Path("loud").rglob("*.wav"))
    rows = {"File": files, "Label": [file.parts[1] for file in files], "Accent": "x"}
    pd.DataFrame(rows | {"Split": ["train", "test"] * 6}).to_csv("list.csv", sep=";", index=False)
    found = benchmark(
        "mine.py:Bright", ["list.csv", "list.csv", "subset=all", "name=all"], "o", draws=40
    )
    assert (found.table["real"] + found.table["fake"]).tolist() == [6, 12, 18]
    assert evaluate("o/scores/all/Bright.tsv", by=["accent"], draws=40).report["by"]["accent"]
    assert len(scores(benchmark("mine.py:Bright", "loud", "o", sample=2, draws=40), "Bright")) == 4


def test_a_cluster_gives_the_same_scores(tmp_path):
    here = scores(benchmark("mine.py:Bright", "loud", "here", draws=40), "Bright")
    options = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "processes": False,
        "protocol": "tcp",
    }
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **options) as cluster:
        found = benchmark(
            "mine.py:Bright", "loud", "o", scheduler=cluster.scheduler_address, draws=40
        )
        assert cluster.scheduler.n_tasks
    assert scores(found, "Bright").equals(here)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("--model mine.py:Bright --corpus loud --out quiet", "no benchmark's folder"),
        ("--model mine.py:Bright mine.py:Bright --corpus loud --out o", "Add name="),
        ("--model mine.py:Bright gian=2 --corpus loud --out o", "gian"),
        ("--model mine.py:Bright outputs=real --corpus loud --out o", "gives 2 values"),
        ("--model mine.py --corpus loud --out o", "file.py:Class"),
        ("--model shipped padding=repeat --corpus loud --out o", "Unknown option 'padding'"),
        ("--model name=x shipped --corpus loud --out o", "must follow the model"),
        ("--model shipped --corpus lood --out o", "no folder or table lood"),
        ("--model shipped --corpus in_the_wilde:x --out o", "Did you mean 'in_the_wild'"),
        ("--model shipped --corpus asvspoof21:loud --out o", "track"),
        ("--model shipped --corpus unlabeled:loud --out o", "has no labels"),
        ("--model shipped --corpus loud --condition nois --out o", "Did you mean 'noise'"),
    ],
)
def test_refusals_name_the_cause(words, cause, capsys):
    assert main(["benchmark", *words.split()]) == 2
    assert cause in capsys.readouterr().err
