"""The guides' commands, Python and YAML, followed in order on tiny stand-ins for the user's files.

A comment above a block may say ``saved as: PATH``, which YAML needs, or ``not run: REASON``. The
``hearsay`` commands of a block that is not run must still parse.
"""

import os
import re
import shlex
import subprocess
import sys
from contextlib import redirect_stdout
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple

import av
import papermill
import pytest
import tiny
import transformers
import yaml
from bs4 import BeautifulSoup
from markdown_it import MarkdownIt

from hearsay_core import cli, parallel
from hearsay_core.audio import RATE
from hearsay_core.scoring import journal, storage
from hearsay_core.study.config import load_study
from hearsay_core.tables import read_scores

GUIDES = tiny.REPOSITORY / "book/guides"
FOLLOWED = {"benchmark", "evaluate", "public-corpora", "score", "validate"}
NEED_A_CLUSTER = {"cluster"}  # test_cluster.py starts one. Here its blocks are only parsed.


class Block(NamedTuple):
    language: str
    text: str
    saved_as: str | None
    not_run: str | None

    def commands(self):
        lines = self.text.replace("\\\n", "").splitlines() if self.language == "sh" else []
        return [words for line in lines if (words := shlex.split(line, comments=True))]


def blocks(guide):
    tokens = MarkdownIt().parse((GUIDES / f"{guide}.md").read_text(encoding="utf-8"))
    for above, token in pairwise(tokens):
        if token.type == "fence" and not token.info.startswith("{"):
            marks = dict(re.findall(r"<!-- (saved as|not run): (.+) -->", above.content))
            yield Block(token.info, token.content, marks.get("saved as"), marks.get("not run"))


def follow(steps):
    """Do what each block says, and return the names that its Python leaves."""
    names = {}
    for block in steps:
        if block.saved_as:
            Path(block.saved_as).parent.mkdir(parents=True, exist_ok=True)
            Path(block.saved_as).write_text(block.text)
        elif block.language == "python" and not block.not_run:
            exec(block.text, names)
        elif not block.not_run:
            assert block.language == "sh", f"Mark this block, or it is never tried:\n{block.text}"
            for words in block.commands():
                run(*words)
    return names


def run(program, *arguments):
    if arguments[-2:-1] == (">",):
        with Path(arguments[-1]).open("w", encoding="utf-8") as file, redirect_stdout(file):
            run(program, *arguments[:-2])
    elif program == "cd":
        os.chdir(*arguments)
    elif program == "hearsay":
        assert cli.main(arguments) == 0, arguments
    else:
        subprocess.run([Path(sys.executable).with_name(program), *arguments], check=True)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(journal, "folder", lambda: tmp_path / ".cache")
    monkeypatch.setattr(papermill, "execute_notebook", tiny.execute_notebook)
    monkeypatch.setattr(parallel, "cores", lambda: 1)


@pytest.mark.parametrize("guide", sorted(path.stem for path in GUIDES.glob("*.md")))
def test_every_block_is_followed_here_or_says_why_not(guide):
    for block in blocks(guide):
        assert guide in FOLLOWED | NEED_A_CLUSTER or block.not_run, block.text
        if block.language == "python":
            compile(block.text, guide, "exec")
        for words in block.commands():
            if "hearsay" in words[:1]:
                cli.parser().parse_args(words[1 : -2 if ">" in words else None])


def test_the_guide_to_evaluating():
    trials = [(f"t{n}", n - 4.5, "spoof" if n < 4 else "bonafide") for n in range(8)]
    layouts = {
        "scores.csv": ("name,score,label\n", "{0},{1},{2}\n"),
        "scores.txt": ("", "{0} {1}\n"),
        "other.txt": ("", "{0} {1}\n"),
        "key.csv": ("name,label\n", "{0},{2}\n"),
        "key.txt": ("", "LA_0001 {0} - A01 {2}\n"),
        "trial_metadata.txt": ("", "LA_0001 {0} alaw ita_tx A01 {2} notrim eval\n"),
    }
    for name, (header, row) in layouts.items():
        Path(name).write_text(header + "".join(row.format(*trial) for trial in trials))
    assert follow(blocks("evaluate"))["result"].report["eer"] == 0
    assert Path("det.png").is_file()


def test_the_guide_to_benchmarking():
    for seed, folder in enumerate(["checkpoint-a", "checkpoint-b"]):
        tiny.checkpoint(Path(folder), "wav2vec2", seed, id2label={0: "bonafide", 1: "spoof"})
        transformers.AutoModelForAudioClassification.from_pretrained(folder).save_pretrained(folder)
        transformers.Wav2Vec2FeatureExtractor().save_pretrained(folder)
    rows = ["file,speaker,label"]
    for seed in range(8):
        wave, owner = tiny.voice(seed, seed % 2), f"{('real', 'fake')[seed % 2]}/source{seed % 4}"
        tiny.write_clip(Path("my-calls", owner, f"{seed}.wav"), wave)
        tiny.write_clip(Path("release_in_the_wild", f"{seed}.wav"), wave)
        rows.append(f"{seed}.wav,speaker{seed % 3},{('bona-fide', 'spoof')[seed % 2]}")
    Path("release_in_the_wild/meta.csv").write_text("\n".join(rows))

    assert follow(blocks("benchmark"))["found"].table["eer"].count() == 2
    table = Path("table.tex").read_text()
    assert r"\begin{tabular}" in table and "checkpoint-b" in table
    assert Path("det.pdf").read_bytes().startswith(b"%PDF")


def test_the_guide_to_scoring(tiny_study, tmp_path, monkeypatch):
    monkeypatch.chdir(tiny_study.workspace)
    run("hearsay", "export", "tiny", str(tmp_path / "model"))
    monkeypatch.setattr(storage, "SHIPPED", tmp_path / "model")
    tiny.write_clip(Path("calls/monday.wav"), tiny.voice(1000))
    with av.open("voicemail.m4a", "w") as file:
        stream = file.add_stream("aac", RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(tiny.voice(1001)[None], format="fltp", layout="mono")
        frame.sample_rate = RATE
        file.mux(stream.encode(frame) + stream.encode(None))

    assert follow(blocks("score"))["rows"]["cm-score"].count() == 2
    assert list(read_scores(Path("scores.tsv")).index) == ["monday.wav"]
    assert "monday.wav" in BeautifulSoup(Path("report.html").read_bytes(), "html.parser").h1.text


def test_the_guide_to_validating():
    make_workspace, *rest = blocks("validate")
    follow([make_workspace])
    for seed, (label, owner, take) in enumerate(product(("real", "fake"), range(6), range(2))):
        path = Path("audio", label, f"{label}{owner}", f"{take}.wav")
        tiny.write_clip(path, tiny.voice(seed, label == "fake"))
    file = Path("params/my-study/study.yaml")
    small = {key: tiny.STUDY[key] for key in ("preparation", "encoder", "detectors")}
    small |= {"notebooks": ["02_features", "06_holdout"], "perturbations": {"noise": "all"}}
    file.write_text(yaml.safe_dump(yaml.safe_load(file.read_bytes()) | small))
    tiny.checkpoint(file.with_name("encoder"))

    follow(rest)
    assert len(list(load_study("my-study").ledger_folder.iterdir())) == 3
    assert Path("book/_build/html/studies/my-study/02_features.html").is_file()
    assert Path("fold2.ipynb").is_file() and storage.load(Path("my-model"))


def test_the_guide_to_public_corpora(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    families = {"hearsay": "wav2vec2", "presentation": "wavlm"}
    folders = [Path(load_study(name, tiny.REPOSITORY).encoder.name) for name in families]
    for folder, family in zip(folders, families.values(), strict=True):
        tiny.checkpoint(Path(*folder.parts[-2:]), family)  # A folder takes the place of the hub.

    follow(blocks("public-corpora"))
    assert all((folder.expanduser() / "model.safetensors").is_file() for folder in folders)
    assert load_study("arms", tmp_path).detectors["net_vocoded"].extra_sets == ("vocoded",)
