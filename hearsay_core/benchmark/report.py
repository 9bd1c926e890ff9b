"""A benchmark's tables as text, and as one page with its DET curves."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from datetime import date
from importlib.metadata import version
from io import BytesIO
from typing import NamedTuple

import jinja2
import pandas as pd

from hearsay_core.benchmark.results import Benchmark, Scored, trials
from hearsay_core.evaluation import layout

_WORST_ATTACKS = 5
_BY_CORPUS = {
    "eer": "EER (%), with 95% intervals",
    "mdr_at_far_1pct": "Synthetic clips missed (%) when 1% of real clips are flagged",
    "seconds_a_clip": "Seconds a clip on this machine, decoding included",
}


class Shown(NamedTuple):
    """A table, and the level of its index that runs across."""

    title: str
    table: pd.DataFrame
    across: str | None = None


def shown_tables(found: Benchmark) -> Iterator[Shown]:
    """Yield the tables of the summary. The condition is left out where there is only one."""
    table, carried = (_one_condition(one) for one in (found.table, found.carried))
    for figure, title in _BY_CORPUS.items():
        yield Shown(f"{title}.", table.filter(regex=f"^{figure}"), "corpus")
    if len(carried):
        title = (
            "Errors when the threshold that flags 1% of one corpus's real clips is carried over."
        )
        yield Shown(title, carried)


def summary(found: Benchmark, format: str) -> str:
    """Lay the tables out. As CSV, it is the main table alone."""
    if format == "csv":
        return layout.as_format(found.table, format)
    return "\n\n".join(
        layout.titled(one.title, layout.as_format(one.table, format, one.across), format)
        for one in shown_tables(found)
    )


def page(found: Benchmark, scored: Scored, models: Mapping[str, str]) -> str:
    """Fill the template. ``models`` describes each by its name."""
    tables = list(shown_tables(found))
    if len(found.attacks):
        worst = found.attacks.sort_values("eer", ascending=False, kind="stable")
        worst = worst.groupby(level=[0, 1, 2]).head(_WORST_ATTACKS)
        worst = worst.sort_index(level=[0, 1, 2], sort_remaining=False, kind="stable")
        title = (
            f"The {_WORST_ATTACKS} attacks that each model finds hardest, against all real clips."
        )
        tables.append(Shown(title, _one_condition(worst)))
    counts = found.table[["real", "fake", "unscored_real", "unscored_fake"]]
    tables.append(Shown("Clips that were scored, and that were not.", _one_condition(counts)))
    templates = jinja2.Environment(loader=jinja2.PackageLoader(__package__ or ""), autoescape=True)
    return templates.get_template("report.html").render(
        tables=[(one.title, *layout.grid(one.table, one.across)) for one in tables],
        curves=list(_curves(scored)),
        models=models,
        notes=found.notes,
        date=date.today(),
        release=version("hearsay"),
    )


def _curves(scored: Scored) -> Iterator[tuple[str, str]]:
    """Yield a title and a picture for each corpus and condition that has both classes."""
    from hearsay_core.report.plots import det_curves

    for condition, corpus in dict.fromkeys((cell.condition, cell.corpus) for cell in scored):
        own = {
            cell.model: (rows["score"], rows["is_fake"])
            for cell, clips in scored.items()
            if (cell.condition, cell.corpus) == (condition, corpus)
            and (rows := trials(clips))["is_fake"].nunique() == 2
        }
        if own:
            det_curves(own).savefig(picture := BytesIO(), format="svg", bbox_inches="tight")
            yield f"{corpus} ({condition})", b64encode(picture.getvalue()).decode()


def _one_condition(table: pd.DataFrame) -> pd.DataFrame:
    return table.droplevel("condition") if len(table.index.unique("condition")) == 1 else table
