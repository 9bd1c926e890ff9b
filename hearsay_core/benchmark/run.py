"""Run a benchmark, and write its folder."""

import json
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import ExitStack, suppress
from itertools import product
from pathlib import Path

import pandas as pd

from hearsay_core import store
from hearsay_core.audio.perturbations import PERTURBATIONS
from hearsay_core.audio.presentation import CHECKPOINTS
from hearsay_core.benchmark import report, results, specs
from hearsay_core.benchmark.corpora import Corpus, open_corpus
from hearsay_core.benchmark.models import open_model
from hearsay_core.benchmark.results import POOLED, Benchmark, Cell, Scored
from hearsay_core.benchmark.scoring import CLEAN, Variant, score_corpus
from hearsay_core.benchmark.specs import Given
from hearsay_core.errors import HearsayError, require, unknown
from hearsay_core.evaluation import as_format
from hearsay_core.metrics.resampling import DRAWS, check_draws
from hearsay_core.tables import escape_formulas

FORMAT = 1
_MARKER = "benchmark.json"
_FIRST_COLUMNS = ["filename", "score", "label", "generator", "family", "group", "speaker"]
_SIMULATING_ROOMS = {"playback", "unseen_room"}


def benchmark(
    models: Given | Iterable[Given],
    corpora: Given | Iterable[Given],
    out: str | os.PathLike[str],
    *,
    conditions: Sequence[str] = (),
    checkpoints: bool = False,
    sample: int | None = None,
    scheduler: str | None = None,
    draws: int = DRAWS,
    seed: int = 0,
) -> Benchmark:
    """Score every model on every corpus, and write the scores, the tables and a report.

    Parameters
    ----------
    models : source, or sequence of sources
        ``"shipped"``, a folder from ``hearsay export``, a transformers audio classifier by hub name
        or folder, an ONNX file, or ``"file.py:Class"``. For options, give a dict such as
        ``{"source": "aasist.onnx", "outputs": ["synthetic", "real"]}``.
    corpora : source, or sequence of sources
        A folder with ``real/`` and ``fake/``, a table of paths and labels, or ``"KIND:PATH"``.
        Options are given in the same way.
    out : path
        An empty folder, or that of an earlier benchmark, whose scores are then not computed again.
    conditions : sequence of str
        Perturbations under which to score too, such as "noise", "injection" and "playback".
    checkpoints : bool
        Whether to score the first 2, 3, 6, 9, 12 and 15 seconds of net speech too.
    sample : int, optional
        The most clips of each class to draw from each corpus.
    scheduler : str, optional
        The address of a Dask cluster whose workers see the same folders.
    draws, seed : int
        The number of bootstrap draws, and the seed of those, the sample and the perturbations.

    Returns
    -------
    Benchmark

    Raises
    ------
    HearsayError
        If a model or corpus cannot be used. A bad clip raises nothing, and is counted.

    Examples
    --------
    ::

        found = benchmark(["shipped", "./my-checkpoint"], "in_the_wild:/data/itw", "results")
        print(found.table["eer"])
    """
    require("matplotlib", *["pyroomacoustics"] * bool(_SIMULATING_ROOMS & set(conditions)))
    check_draws(draws)
    if seed < 0 or (sample is not None and sample < 1):
        raise HearsayError("The seed cannot be negative, and a sample takes at least one clip.")
    folder, variants = Path(out).absolute(), _variants(conditions, checkpoints)
    _check_folder(folder)
    sets = [open_corpus(spec, sample, seed) for spec in specs.parse(corpora, "corpus")]
    specs.check_distinct([POOLED, *(corpus.name for corpus in sets)], "corpus")
    detectors = [open_model(spec) for spec in specs.parse(models, "model")]
    specs.check_distinct([model.name for model in detectors], "model")
    notes = [f"{corpus.name}: {note}" for corpus in sets for note in corpus.notes]
    print(*notes, sep="\n", end="\n" * bool(notes), file=sys.stderr)

    described = {model.name: model.describe() for model in detectors}
    store.write_text(folder / _MARKER, json.dumps({"format": FORMAT, "models": described}) + "\n")
    (work := folder / "work").mkdir(exist_ok=True)
    by_cell, files = {}, {}
    with ExitStack() as stack:
        if scheduler:
            from hearsay_core.parallel import cluster

            stack.enter_context(cluster.joined(scheduler, work, _some_files(sets)))
        for model, corpus in product(detectors, sets):
            outcomes = score_corpus(model, corpus, variants, seed, work)
            for variant in variants:
                cell = Cell(variant.name, model.name, corpus.name)
                by_cell[cell] = corpus.clips.assign(**outcomes.xs(variant.name))
                files[cell] = _write_scores(folder, cell, by_cell[cell])
    names = [variant.name for variant in variants]
    scored = dict(sorted(by_cell.items(), key=lambda item: names.index(item[0].condition)))
    table = results.main_table(scored, draws, seed)
    others = results.carried_table(scored, draws, seed), results.attack_table(scored, draws, seed)
    warnings = results.warnings(table)
    print(*warnings, sep="\n", end="\n" * bool(warnings), file=sys.stderr)
    found = Benchmark(table, *others, files, notes + warnings)
    _write_tables(folder, found, scored)
    store.write_text(folder / "report.html", report.page(found, scored, described))
    return found


def _variants(conditions: Sequence[str], checkpoints: bool) -> list[Variant]:
    names = dict.fromkeys([CLEAN, *specs.words(conditions)])
    for name in names.keys() - {CLEAN, *PERTURBATIONS}:
        raise HearsayError(unknown("condition", name, PERTURBATIONS))
    return [Variant(*one) for one in product(names, [None, *CHECKPOINTS * checkpoints])]


def _check_folder(folder: Path) -> None:
    if folder.is_file():
        raise HearsayError(f"{folder} is a file. Name an empty folder.")
    if not any(folder.glob("[!.]*")):
        return
    with suppress(OSError, ValueError):
        match json.loads((folder / _MARKER).read_bytes()):
            case {"format": int(number), "models": dict()} if number <= FORMAT:
                return
    raise HearsayError(f"{folder} holds files, and is no benchmark's folder. Name an empty one.")


def _some_files(sets: Sequence[Corpus]) -> list[Path]:
    first = (Path(path) for corpus in sets for path in corpus.clips["path"].head(3))
    return list(filter(Path.exists, first))


def _write_scores(folder: Path, cell: Cell, clips: pd.DataFrame) -> Path:
    """Name the file after the model, as ``hearsay evaluate`` then names the system."""
    place = folder / "scores" / cell.corpus / ("" if cell.condition == CLEAN else cell.condition)
    rows = clips[clips["score"].notna()].drop(columns=["path", "seconds", "problem"])
    rows = rows.assign(filename=rows.pop("id"))
    rows = rows[[*_FIRST_COLUMNS, *rows.columns.difference(_FIRST_COLUMNS, sort=False)]]
    text = escape_formulas(rows).to_csv(sep="\t", index=False, lineterminator="\n")
    store.write_text(file := place / f"{cell.model}.tsv", text)
    return file


def _write_tables(folder: Path, found: Benchmark, scored: Scored) -> None:
    tables = {"results": found.table, "carried": found.carried, "attacks": found.attacks}
    for name, table in tables.items():
        store.write_text(folder / f"{name}.csv", as_format(table, "csv") + "\n")
    store.write_text(folder / "tables.tex", report.summary(found, "latex") + "\n")
    lost = pd.concat(
        clips.loc[clips["score"].isna(), ["id", "label", "problem"]].assign(**cell._asdict())
        for cell, clips in scored.items()
    )
    text = escape_formulas(lost[[*Cell._fields, "id", "label", "problem"]]).to_csv(index=False)
    store.write_text(folder / "unscored.csv", text)
