"""The two-column submission, and the template that gives its order."""

from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import TextIO

import pandas as pd

from hearsay_core import store
from hearsay_core.errors import HearsayError, examples
from hearsay_core.tables import AmbiguousNameError, match_names, read_names, refuse_repeats

HEADER = "filename\tcm-score\n"


def read_template(path: Path | str) -> list[str]:
    """Return a template's file names, in its order. Its other columns are ignored."""
    names = read_names(path)["name"]
    refuse_repeats(names)
    return names.tolist()


def match_template(files: Iterable[tuple[str, Path]], wanted: Iterable[str]) -> dict[str, int]:
    """Find the position of each wanted file that is there, by its name or the end of its path."""
    paths = []
    paths_by_name = defaultdict(list)
    for name, path in files:
        paths.append(str(path))
        paths_by_name[name].append(str(path))
    # Whole paths are matched, since the short name "001.wav" would also fit "bob/001.wav".
    own_path = {name: found[0] for name, found in paths_by_name.items() if len(found) == 1}
    names = list(wanted)
    try:
        places = match_names([own_path.get(name, name) for name in names], paths)
    except AmbiguousNameError as error:
        raise HearsayError(f"The template does not fit the files: {error}") from None
    return {name: int(place) for name, place in zip(names, places, strict=True) if place >= 0}


def write_submission(destination: Path | str | TextIO, probabilities: pd.Series) -> None:
    """Write probabilities of being synthetic, indexed by name, in their order.

    A file is never replaced, and is read back once written.
    """
    text = submission_text(probabilities)
    if not isinstance(destination, Path | str):
        destination.write(text)
        return
    path = Path(destination)
    if path.exists():
        raise HearsayError(f"{path} exists, and a submission is never replaced. Name a new file.")
    try:
        store.write_text(path, text)
    except OSError as error:
        raise HearsayError(f"Cannot write {path}: {error.strerror}.") from None
    if path.read_bytes() != text.encode():
        raise HearsayError(f"{path} does not hold what was written. Do not submit it.")


def submission_text(probabilities: pd.Series) -> str:
    r"""Check a submission and lay it out. Every digit is kept, since rounding would make ties.

    >>> submission_text(pd.Series({"a.wav": 0.25}))
    'filename\tcm-score\na.wav\t0.25\n'
    """
    if probabilities.empty:
        raise HearsayError("A submission needs at least one row.")
    names, values = probabilities.index.astype(str), probabilities.astype(float)
    faults = {
        "repeated names": names.duplicated(),
        # A scorer splits on tabs and line breaks, and knows no quoting.
        "names that are empty or hold a tab or line break": ~names.str.fullmatch(r"[^\t\r\n]+"),
        "scores that are not numbers from 0 to 1": ~values.between(0, 1).to_numpy(),
    }
    for fault, rows in faults.items():
        if rows.any():
            raise HearsayError(f"The submission has {fault}: {examples(map(repr, names[rows]))}.")
    return HEADER + "".join(
        f"{name}\t{value!r}\n" for name, value in zip(names, values.tolist(), strict=True)
    )
