"""Copy finished jobs' results to ``book/results/<study>``, with the two tables and provenance."""

import json
import os
import platform
import shutil
import subprocess
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path

import nbformat

from hearsay_core import store
from hearsay_core.errors import HearsayError, examples
from hearsay_core.study import folds, provenance, record
from hearsay_core.study.clips import StudyData
from hearsay_core.study.config import Study, read_study
from hearsay_core.study.provenance import Provenance
from hearsay_core.study.run.execute import EXECUTED, RESULTS, seconds_taken
from hearsay_core.study.run.plan import TRAIN, Job
from hearsay_core.study.tables import Tables

_LIBRARIES = ("hearsay", "torch", "transformers", "numpy", "scikit-learn", "lightgbm", "av")


def check_destination(study: Study) -> None:
    """Refuse to run a study whose results' folder belongs to another study of its name."""
    folder = study.results_folder
    owner = study.workspace / provenance.stored(folder).get("study_file", study.file)
    if owner.is_file() and not owner.samefile(study.file):
        raise HearsayError(f"{folder} holds the results of {owner}. Rename {study.file}.")


def check_unchanged(study: Study, at_start: Provenance, ran: Sequence[Job]) -> None:
    """Discard jobs that may have read other inputs than the ones that they are keyed by."""
    changed = provenance.changes(read_study(study.file, study.workspace), at_start)
    changed = [name for name in changed if name != provenance.DECISIONS]
    if changed:
        discard(ran)
        raise HearsayError(f"These changed during the run: {examples(changed)}. Run again.")


def discard(jobs: Sequence[Job]) -> None:
    """Delete jobs' results, so that they run again."""
    for job in jobs:
        with store.lock(job.folder):
            shutil.rmtree(job.folder, ignore_errors=True)


def publish(data: StudyData, jobs: Sequence[Job]) -> Path:
    """Replace the study's published results whole, unless they are these very ones."""
    study = data.study
    target, staged = study.results_folder, study.runs / "publishing" / study.name
    with store.lock(staged):
        shutil.rmtree(staged, ignore_errors=True)
        (staged / "notebooks").mkdir(parents=True)
        for job in jobs:
            if job.notebook.stem != TRAIN and (job.folder / RESULTS).is_dir():
                shutil.copytree(job.folder / RESULTS, staged / job.notebook.stem)
            copy = staged / "notebooks" / job.notebook.name
            if not copy.exists():
                _copy_for_readers(job.folder / EXECUTED, copy)
        published = provenance.stored(target)
        facts = _facts(data, jobs, target) | {"commit": published.get("commit")}
        if facts == published and _files(staged) == _files(target):
            return target
        Tables.of(data).to_store().write(staged)
        facts = _facts(data, jobs, staged)  # Gathering the tables may have added to the record.
        store.write_text(staged / provenance.FILE, json.dumps(facts, indent=1) + "\n")
        # Without its provenance, a folder left by a kill cannot pass as results.
        (target / provenance.FILE).unlink(missing_ok=True)
        shutil.rmtree(target, ignore_errors=True)
        target.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(staged, target)
    return target


def _facts(data: StudyData, jobs: Sequence[Job], tables: Path) -> Provenance:
    study = data.study
    libraries = {name: version(name) for name in _LIBRARIES}
    return {
        "format": provenance.FORMAT,
        "study": study.name,
        "title": study.title,
        "description": study.description,
        "warning": folds.warning(data.clips),
        "study_file": Path(os.path.relpath(study.file, study.workspace)).as_posix(),
        "commit": _commit(study.workspace),
        "versions": {"python": platform.python_version()} | libraries,
        "seed": study.seed,
        "seconds": round(sum(seconds_taken(job) or 0 for job in jobs)),
        "sealed": record.is_sealed(study),
        "jobs": store.key([job.key for job in jobs]),
        "tables": provenance.table_digests(tables),
        "reads": provenance.read_digests(study, data.split("holdout")),
        **provenance.sources(study),
    }


def _files(folder: Path) -> dict[Path, bytes]:
    return {path.relative_to(folder): path.read_bytes() for path in folder.glob("*/*")}


def _commit(workspace: Path) -> str:
    if not shutil.which("git"):
        return ""
    command = ["git", "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    return subprocess.run(command, cwd=workspace, capture_output=True, text=True).stdout.strip()


def _copy_for_readers(source: Path, target: Path) -> None:
    """Leave out audio, progress bars, timings and this machine's paths."""
    notebook = nbformat.read(source, as_version=4)
    notebook.metadata.pop("papermill", None)
    for number, cell in enumerate(notebook.cells):
        cell.id, cell.metadata = f"cell-{number}", {"tags": cell.metadata.get("tags", [])}
        if cell.cell_type == "code":
            cell.outputs = [output for output in cell.outputs if output.get("name") != "stderr"]
            for output in cell.outputs:
                if "<audio" in output.get("data", {}).get("text/html", ""):
                    output.data = {"text/plain": "Run the notebook to listen to these clips."}
    nbformat.write(notebook, target)
