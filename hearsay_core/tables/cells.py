"""Interpret the text of a table's cells, naming the line of any that is wrong."""

import re
import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd

from hearsay_core.errors import HearsayError, examples

REAL_WORDS = ("real", "bonafide", "genuine", "human", "authentic", "natural")
FAKE_WORDS = ("fake", "spoof", "spoofed", "synthetic", "deepfake", "generated")
KIND_WORDS = ("target", "nontarget", "spoof")
"""The kinds of trial in speaker verification."""
_TRUTH_VALUES = {"true": 1, "yes": 1, "false": 0, "no": 0}
NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_FORMULA = r"'*[=+\-@\t\r]"  # Leading apostrophes count too, so that escaping can be undone.


def parse_labels(cells: pd.Series) -> pd.Series:
    """Turn label words into "real" or "fake". Of numbers and truth values, 1 and True are fake.

    >>> parse_labels(pd.Series(["Bona-fide", "SPOOF", "1"])).tolist()
    ['real', 'fake', 'fake']
    """
    known = {cell: label_of(str(cell)) for cell in cells.unique()}
    labels = cells.map(known)
    advice = "Write real, bonafide or 0 for real speech, and fake, spoof or 1 for synthetic"
    if "nontarget" in map(plain_word, map(str, known)):
        advice = "For the scores of speaker verification, use --sasv"
    _refuse(cells, labels.isna(), "unknown label(s)", advice)
    return labels.astype(str)


def parse_scores(cells: pd.Series, names: pd.Series | None = None) -> np.ndarray:
    """Turn text into finite floats. A refusal gives the line, and the name if there are names.

    A pair ``[fake logit, real logit]`` becomes the first less the second.

    >>> parse_scores(pd.Series(["0,5", "-2", "25%"])).tolist()
    [0.5, -2.0, 0.25]
    """
    with suppress(ValueError):  # Plain numbers, as programs write them, need no second look.
        scores = cells.to_numpy(object).astype(float)
        if np.isfinite(scores).all():
            return scores
    text = cells.astype(str).str.replace("−", "-")
    if holds_pairs(text):
        pairs = text.str.extract(rf"^\[\s*({NUMBER})[,\s]+({NUMBER})\s*\]$").astype(float)
        scores = (pairs[0] - pairs[1]).to_numpy()
    else:
        if text.str.contains(".", regex=False).any():
            unclear = text.str.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}")
            advice = "Other scores have a decimal point: write these with one too"
            _refuse(cells, unclear, "score(s) whose comma may mark thousands", advice, names)
        scores = text.map(as_number).to_numpy(float, na_value=np.nan)
    advice = "Score those clips again, or remove their rows"
    _refuse(cells, ~np.isfinite(scores), "score(s) that are not finite numbers", advice, names)
    return scores


def holds_pairs(cells: pd.Series) -> bool:
    """Tell whether a score column holds pairs of logits, as NII's AntiDeepfake writes them."""
    return all(cell.startswith("[") for cell in cells.head(1)) and cells.str.startswith("[").all()


def escape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Put an apostrophe before each text cell that a spreadsheet would run as a formula.

    >>> escape_formulas(pd.DataFrame({"name": ["=1+1", "a"], "score": [-1, 2]})).values.tolist()
    [["'=1+1", -1], ['a', 2]]
    """
    return table.replace(f"^({_FORMULA})", r"'\1", regex=True)


def unescape_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Undo `escape_formulas`."""
    return table.replace(f"^'({_FORMULA})", r"\1", regex=True)


def refuse_repeats(names: pd.Series) -> None:
    """Stop unless every row has a name of its own."""
    _refuse(names, names == "", "row(s) without a name", "Name every clip")
    _refuse(names, names.duplicated(), "repeated name(s)", "Keep one row for each clip")


def plain_name(name: str) -> str:
    """Drop what does not tell two speakers or attacks apart: case, and the coding of accents."""
    return unicodedata.normalize("NFC", name).casefold()


def one_spelling(names: pd.Series) -> pd.Series:
    """Spell each name as it first appears.

    >>> one_spelling(pd.Series(["A01", "a01"])).tolist()
    ['A01', 'A01']
    """
    first: dict[str, str] = {}
    spelled = {name: first.setdefault(plain_name(name), name) for name in names.unique()}
    return names if len(first) == len(spelled) else names.map(spelled)


def plain_word(name: str) -> str:
    """Drop what does not matter in a column name or a label: case, spacing and hyphens.

    >>> plain_word("CM Score") == plain_word("cm-score")
    True
    """
    return re.sub(r"[\s_-]", "", name.casefold())


def as_number(cell: str) -> float | None:
    """Return a cell's number, with a decimal point or comma or in percent, or else None."""
    text = cell.replace(",", ".").replace("−", "-")
    found = re.fullmatch(rf"({NUMBER})(\s*%)?", text)
    return float(found[1]) / (100 if found[2] else 1) if found else None


def label_of(cell: str) -> str | None:
    """Return "real" or "fake", or None if the text is no label."""
    number = _TRUTH_VALUES.get(plain_word(cell), as_number(cell))
    if plain_word(cell) in REAL_WORDS or number == 0:
        return "real"
    if plain_word(cell) in FAKE_WORDS or number == 1:
        return "fake"
    return None


def _refuse(
    cells: pd.Series,
    is_bad: pd.Series | np.ndarray,
    what: str,
    advice: str,
    names: pd.Series | None = None,
) -> None:
    if not is_bad.any():
        return
    bad = cells[is_bad]
    owners = [""] * len(bad) if names is None else [f" ({name})" for name in names[is_bad]]
    places = (
        f"{cell!r} on line {line}{owner}"
        for (line, cell), owner in zip(bad.items(), owners, strict=True)
    )
    source = cells.attrs.get("source", "The table")
    raise HearsayError(f"{source} has {len(bad)} {what}: {examples(places)}. {advice}.")
