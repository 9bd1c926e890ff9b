"""Score files and folders, and write what was asked for. ``hearsay score`` is this function."""

import json as json_module
import os
import sys
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

import pandas as pd
from tqdm import tqdm

from hearsay_core import parallel, store, submission
from hearsay_core.audio import RATE
from hearsay_core.errors import HearsayError, examples
from hearsay_core.evidence import examine
from hearsay_core.evidence.finding import clock
from hearsay_core.scoring import inputs, journal, outputs, storage
from hearsay_core.scoring.engine import judge_files
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.scorer import Scorer
from hearsay_core.scoring.survey import Survey
from hearsay_core.scoring.verdicts import FAR, UNREADABLE
from hearsay_core.scoring.windows import Readings, Span

Place = str | os.PathLike[str]


def score(
    paths: Place | Iterable[Place],
    *,
    model: Place | None = None,
    study: str | Path | None = None,
    prior: float = 0.5,
    far: float = FAR,
    out: Place | TextIO | None = None,
    template: Place | None = None,
    json: Place | None = None,
    html: Place | None = None,
) -> pd.DataFrame:
    """Score recordings, and return a row each: ``filename``, ``cm-score``, ``verdict`` and more.

    ``cm-score`` is the probability of being synthetic at ``prior``, and NaN for a file without
    readable speech. The shipped detector is used unless ``model`` names an exported folder or
    ``study`` a study. ``far`` is the share of real clips that may be called ``likely_synthetic``.
    ``out`` gets the table, or with ``template`` the submission; ``json`` is a folder for each
    file's details, and ``html`` a page. Bad arguments raise `HearsayError`; a bad file does not.
    """
    _check_share("prior", prior, 1)
    _check_share("false-alarm rate", far, 0.5)
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    out = Path(out) if isinstance(out, str | os.PathLike) else out
    files = found = inputs.named_files(given)
    wanted = submission.read_template(Path(template)) if template else list(files)
    if template:
        files = inputs.by_template(found, wanted)
    # These are called after the files, since a template's names could lead anywhere.
    own_names = {file: name for name, file in found.items()}
    json_files = {n: outputs.json_file(Path(json), own_names[f]) for n, f in files.items() if json}
    written = [out if isinstance(out, Path) else None, html, *set(json_files.values())]
    read = [*found.values(), *Path(model or storage.SHIPPED).glob("*"), template]
    inputs.check_outputs([Path(p) for p in written if p], (Path(p) for p in read if p))
    if template and isinstance(out, Path) and out.exists():
        raise HearsayError(f"{out} exists, and a submission is never replaced. Name a new file.")
    scorer = open_scorer(model, study)

    with journal.resumed(scorer.model, given) as known:
        judged = _judge(files, scorer, far, known)
        absent = Judgement(Survey(Path()), UNREADABLE, "not among the files given")
        rows = outputs.table({name: judged.get(name, absent) for name in wanted}, prior)
        if out and template:
            _submit(rows, out, prior, len(found) - len(set(files.values())))
        elif isinstance(out, Path):
            store.write_text(out, outputs.table_text(rows))
        elif out:
            out.write(outputs.table_text(rows))
        if json or html:
            _explain(judged, scorer, prior, far, json_files, Path(html) if html else None)
    return rows


def open_scorer(model: Place | None = None, study: str | Path | None = None) -> Scorer:
    """Return a stored scorer, a study's own, or the shipped one."""
    if study is None:
        return storage.load(Path(model) if model else storage.SHIPPED)
    if model:
        raise HearsayError("Name a model or a study, not both.")
    from hearsay_core.clips import load_data
    from hearsay_core.protocol.sweep import select
    from hearsay_core.scoring.fitting import fit_scorer, inner_trials
    from hearsay_core.study import load_study

    selection = select(load_data(load_study(study)))
    return fit_scorer(selection, inner_trials(selection))


def _check_share(name: str, value: float, most: float) -> None:
    if not 0 < value < most:
        raise HearsayError(f"The {name} must be a fraction between 0 and {most}, not {value:g}.")


def _progress(label: str, total: int) -> tqdm:
    return tqdm(desc=label, total=total, unit="file", leave=False, delay=2, miniters=0)


def _judge(
    files: Mapping[str, Path], scorer: Scorer, far: float, known: Readings
) -> dict[str, Judgement]:
    if known:
        print(f"Resuming: {len(known)} windows are already scored.", file=sys.stderr)
    judged = {}
    with _progress("scoring", len(files)) as bar:

        def show(span: Span) -> None:
            place = f"{clock(span.stop / RATE)} of {clock(span.track.stop / RATE)}"
            bar.set_postfix_str(place, refresh=False)
            bar.update(0)

        judgements = judge_files(files.values(), scorer, far, known, show)
        for name, judgement in zip(files, judgements, strict=True):
            judged[name] = judgement
            bar.update()
    return judged


def _submit(rows: pd.DataFrame, out: Path | TextIO, prior: float, unlisted: int) -> None:
    scores = rows.set_index("filename")["cm-score"]
    submission.write_submission(out, scores.fillna(prior))
    if len(lacking := scores.index[scores.isna()]):
        names = examples(lacking, len(lacking))
        print(f"The prior, {prior:g}, stands in for a score for: {names}.", file=sys.stderr)
    if unlisted:
        print(f"{unlisted} file(s) are not in the template, and were left out.", file=sys.stderr)


def _explain(
    judged: Mapping[str, Judgement],
    scorer: Scorer,
    prior: float,
    far: float,
    json_files: Mapping[str, Path],
    html: Path | None,
) -> None:
    """Examine each file, which only these outputs pay for."""
    from hearsay_core.scoring import page

    def explain(name: str) -> dict[str, Any]:
        judgement = judged[name]
        evidence = [] if judgement.survey.problem else examine(judgement.survey.path)
        details = outputs.details(name, judgement, evidence, scorer, prior, far)
        if name in json_files:
            store.write_text(json_files[name], json_module.dumps(details, indent=1) + "\n")
        return page.section(details, judgement, len(judged)) if html else {}

    sections = []
    with _progress("evidence", len(judged)) as bar:
        for section in parallel.each(explain, judged):
            sections.append(section)
            bar.update()
    if html:
        store.write_text(html, page.render(sections))
