"""Score files and folders, and write what was asked for."""

import json as json_module
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import TextIO

import pandas as pd

from hearsay_core import parallel, store
from hearsay_core.errors import HearsayError, examples
from hearsay_core.evidence import examine
from hearsay_core.parallel.progress import progress
from hearsay_core.scoring import inputs, journal, outputs, storage, submission
from hearsay_core.scoring.engine import judge_files
from hearsay_core.scoring.judgement import Judgement
from hearsay_core.scoring.readings import Readings
from hearsay_core.scoring.scorer import Scorer

Place = str | os.PathLike[str]


def score_files(
    paths: Place | Iterable[Place],
    open_scorer: Callable[[Sequence[Path]], Scorer],
    *,
    model: Place | None,
    prior: float,
    far: float,
    out: Place | TextIO | None,
    template: Place | None,
    json: Place | None,
    html: Place | None,
) -> pd.DataFrame:
    """Do the work of `hearsay_core.score`.

    ``open_scorer`` may be slow, so it is called, with the files, only once all else is checked.
    """
    _check_share("prior", prior, 1)
    _check_share("false-alarm rate", far, 0.5)
    given = [Path(paths)] if isinstance(paths, str | os.PathLike) else list(map(Path, paths))
    out = Path(out) if isinstance(out, str | os.PathLike) else out
    found = inputs.named_files(given)
    wanted = submission.read_template(Path(template)) if template else list(found)
    files = inputs.by_template(found, wanted) if template else found
    # Details are named after the files themselves, since a template's names could lead anywhere.
    own_names = {file: name for name, file in found.items()}
    json_files = {n: outputs.json_file(Path(json), own_names[f]) for n, f in files.items() if json}
    written = [("details", file) for file in set(json_files.values())]
    written += [("table", out)] if isinstance(out, Path) else []
    written += [("page", Path(html))] if html else []
    read = [*given, *found.values(), *Path(model or storage.SHIPPED).glob("*"), template]
    if template and isinstance(out, Path) and out.exists():
        raise HearsayError(f"{out} exists, and a submission is never replaced. Name a new file.")
    inputs.check_outputs(written, (Path(p) for p in read if p))
    scorer = open_scorer(list(files.values()))

    with journal.resumed(scorer.model, given) as known:
        absent = Judgement(Path(), problem="not among the files given")
        cells = {name: outputs.row(name, absent, prior) for name in wanted}
        judged = {}
        for name, judgement in _judge(files, scorer, far, known):
            cells[name] = outputs.row(name, judgement, prior)
            if json or html:  # Otherwise a file's windows are forgotten with its row made.
                judged[name] = judgement
        rows = outputs.table(list(cells.values()))
        if out and template:
            _submit(rows, out, prior, len(found) - len(set(files.values())))
        elif isinstance(out, Path):
            store.write_text(out, outputs.table_text(rows))
        elif out:
            out.write(outputs.table_text(rows))
        if json or html:
            _explain(judged, scorer, prior, far, json_files, Path(html) if html else None)
    return rows


def _check_share(name: str, value: float, most: float) -> None:
    if not 0 < value < most:
        raise HearsayError(f"The {name} must be a fraction between 0 and {most}, not {value:g}.")


def _judge(
    files: Mapping[str, Path], scorer: Scorer, far: float, known: Readings
) -> Iterator[tuple[str, Judgement]]:
    if known:
        print(f"Resuming: {len(known)} windows are already scored.", file=sys.stderr)
    with progress("scoring", len(files), "file") as bar:
        # Counting nothing at each window keeps the clock running through a long file.
        judgements = judge_files(files.values(), scorer, far, known, lambda: bar.update(0))
        for name, judgement in zip(files, judgements, strict=True):
            yield name, judgement
            bar.update()


def _submit(rows: pd.DataFrame, out: Path | TextIO, prior: float, unlisted: int) -> None:
    scores = rows.set_index("filename")["cm-score"]
    submission.write_submission(out, scores.fillna(prior))
    lacking = scores.index[scores.isna()]
    if len(lacking):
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
    """Write the details and the page. Only they need evidence, so it is gathered here."""
    from hearsay_core.scoring import page

    room = page.Room.among(judged.values())

    def explain(name: str) -> page.Sheet | None:
        judgement = judged[name]
        evidence = examine(judgement.path) if judgement.track_count else []
        details = outputs.details(name, judgement, evidence, scorer, prior, far)
        if name in json_files:
            store.write_text(json_files[name], json_module.dumps(details, indent=1) + "\n")
        return page.sheet(details, judgement, evidence, room) if html else None

    sheets = []
    with progress("evidence", len(judged), "file") as bar:
        for sheet in parallel.each(explain, judged):
            sheets += [sheet] if sheet else []
            bar.update()
    if html:
        store.write_text(html, page.render(sheets, scorer))
