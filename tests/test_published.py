"""The committed site, README and shipped model tell one story."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from hearsay_core.scoring import storage
from hearsay_core.scoring.verdicts import FAR

ROOT = Path(__file__).parents[1]


def cell(notebook, name, row, column):
    results = json.loads((ROOT / "book/results/field" / notebook / "results.json").read_bytes())
    table = next(item for item in results["items"] if item["name"] == name)
    cells = next(one["cells"] for one in table["rows"] if "/".join(one["key"]) == row)
    return cells[table["columns"].index(column)]


def test_the_site_builds_without_a_warning(tmp_path):
    command = [Path(sys.executable).with_name("jupyter-book"), "build", "-W", "-q", ROOT / "book"]
    built = subprocess.run([*command, "--path-output", tmp_path], capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    assert (tmp_path / "_build/html/studies/field/04_validate.html").is_file()


def test_the_readme_has_the_published_figures():
    readme = (ROOT / "README.md").read_text()
    for condition in ("clean", "noise"):
        ours = cell("05_sweep", "robustness", f"fused/{condition}", "eer")
        theirs = cell("04_validate", "robustness", f"probe/{condition}", "eer")["value"]
        assert "{value:.1%} ({low:.1%} to {high:.1%})".format(**ours) + f" | {theirs:.1%}" in readme
    for speech in ("real", "synthetic"):
        row = ("verdicts_by_perturbation", f"clean/{speech}", "share_likely_synthetic")
        assert f"{cell('11_scoring', *row)['value']:.1%} of {speech} speech" in readme
    assert f"{cell('10_benchmark', 'scoring', 'many_clips', 'times_faster'):.1f} times" in readme


@pytest.mark.parametrize("condition", ["wideband", "noisy", "narrowband"])
def test_the_shipped_model_has_the_published_thresholds(condition):
    shipped = storage.load(storage.SHIPPED).baselines[condition].thresholds(FAR)
    for name, value in vars(shipped).items():
        assert value == pytest.approx(cell("11_scoring", "thresholds", condition, name), abs=0.01)
