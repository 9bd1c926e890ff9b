"""Time the commands that run a study, in a copy of its workspace.

Run ``python -m benchmarks.study_commands starter``.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from benchmarks import timing
from hearsay_core.study import scaffold
from hearsay_core.study.config import Study, load_study


def study_commands(study: Study, scratch: Path) -> pd.DataFrame:
    """Time a run from cold caches, a run with nothing to do, and training one fold again."""
    root = scratch / "workspace"
    scaffold.create(root)
    shutil.copytree(study.folder, root / "params" / study.name)
    rows = {name: timing.command("run", study.name, cwd=root) for name in ("cold", "nothing_to_do")}
    for fitted in ("models", "scores"):
        shutil.rmtree(root / "runs" / fitted)
    notebook = ["notebooks/03_train.ipynb", "trained.ipynb", "-p", "study", study.name]
    rows["one_fold"] = timing.python("-m", "papermill", *notebook, "-p", "fold", "2", cwd=root)
    return pd.DataFrame(rows.values(), pd.Index(rows, name="work")).drop(columns="cpu_seconds")


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        print(study_commands(load_study(sys.argv[1]), Path(folder)).round(1).to_string())
