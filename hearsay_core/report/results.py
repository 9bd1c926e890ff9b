"""Record a notebook's results for the site, and show them in the notebook."""

import json
import math
import re
from collections import Counter
from dataclasses import dataclass
from io import StringIO
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from markupsafe import Markup
from matplotlib.figure import Figure

from hearsay_core.errors import HearsayError, examples
from hearsay_core.metrics import Estimate
from hearsay_core.report import cells, plots, stored
from hearsay_core.report.names import JOINT, Names
from hearsay_core.report.stored import FINDING
from hearsay_core.report.table_html import table_html
from hearsay_core.store import write_text

# The class keeps JupyterLab from reading dollar signs in a user's names as mathematics.
_BLOCK = Markup('<div class="tex2jax_ignore mathjax_ignore"><p><strong>{}</strong></p>{}</div>')

_SIGN = re.compile(
    r"""(?P<harmless> [,(“”−] | (?<=[^\W\d])\) | :(?=\ )
      | (?<=[^\W_])[-_](?=[^\W_]) | (?<=\d)[.:](?=\d) )
    | [^\w\ ] | _""",
    re.VERBOSE,
)


@dataclass(frozen=True)
class Shown:
    """A recorded item as a notebook displays it."""

    mime_type: str
    content: str
    text: str

    def _repr_mimebundle_(self, **_: Any) -> tuple[dict[str, str], dict[str, Any]]:
        bundle = {self.mime_type: self.content, "text/plain": self.text}
        return bundle, {self.mime_type: {"alt": self.text}}


_NOTHING = Shown("text/html", "<p><em>This study has nothing to show here.</em></p>", "")


class Results:
    """One notebook's results. They replace the earlier ones, and each is written at once.

    What is empty is not recorded, so a notebook needs no branch for what its study lacks.
    """

    def __init__(self, folder: Path, names: Names | None = None) -> None:
        self.folder, self.names = Path(folder), names or Names()
        self._items: dict[str, stored.Item] = {}
        earlier = _earlier_results(self.folder)
        if earlier is None and any(self.folder.glob("[!.]*")):
            raise HearsayError(f"{folder} holds files that are not results. Name an empty folder.")
        for item in earlier or []:
            self._remove_figure(item)
        self._write()

    def table(self, name: str, frame: pd.DataFrame, title: str, caption: str = "") -> Shown:
        """Record a table whose index names the rows. A column's name decides how it is shown."""
        if frame.empty:
            return _NOTHING
        levels = frame.index.to_frame().astype(object)
        keys = [tuple(map(str, key)) for key in levels.itertuples(index=False)]
        columns = [str(column) for column in frame.columns]
        _refuse_repeats(name, "rows", ["/".join(key) for key in keys])
        _refuse_repeats(name, "columns", columns)
        # As objects, so that a row of counts and rates does not turn into floats.
        values = frame.astype(object).to_numpy()
        table = stored.Table(
            name=name,
            title=title,
            caption=caption,
            index=[str(level or "") for level in frame.index.names],
            columns=columns,
            rows=[
                stored.Row(key=list(key), cells=[_cell(value) for value in row])
                for key, row in zip(keys, values, strict=True)
            ],
        )
        self._add(table)
        return Shown(
            "text/html", str(_BLOCK.format(title, Markup(table_html(table, self.names)))), title
        )

    def figure(self, name: str, figure: Figure, title: str, alt: str) -> Shown:
        """Record a figure as SVG. ``alt`` describes it to a reader who cannot see it."""
        if not figure.axes:
            return _NOTHING
        picture = stored.Picture(name=name, title=title, alt=alt)
        svg = as_svg(plots.with_names(figure, self.names))
        file = self.folder / picture.file
        if file.exists() and not isinstance(self._items.get(name), stored.Picture):
            raise HearsayError(f"{file} is not one of the results. Give the figure another name.")
        self._add(picture)
        write_text(file, svg)
        return Shown("image/svg+xml", svg, alt)

    def diagram(self, name: str, mermaid_source: str, title: str, alt: str) -> Shown:
        """Record a Mermaid diagram."""
        if not mermaid_source:
            return _NOTHING
        self._add(stored.Diagram(name=name, title=title, alt=alt, source=mermaid_source))
        return Shown("text/vnd.mermaid", mermaid_source, alt)

    def note(self, name: str, text: str, title: str = "") -> Shown:
        """Record a remark in plain text."""
        if not text:
            return _NOTHING
        self._add(stored.Note(name=name, title=title, text=text))
        return Shown("text/html", str(_BLOCK.format(title, Markup("<p>{}</p>").format(text))), text)

    def finding(self, subject: str, figures: pd.Series) -> Shown:
        """Record the note that opens the page: the lowest and the highest of a table's column."""
        values = figures.map(lambda cell: getattr(cell, "value", cell)).dropna().sort_values()
        keys = [JOINT.join(map(str, np.atleast_1d(key))) for key in values.index]
        told = [
            f"{cells.value_text(float(value), str(figures.name))} ({self.names.shown(key)})"
            for key, value in zip(keys, values, strict=True)
        ]
        span = f"runs from {told[0]} to {told[-1]}" if len(told) > 1 else f"is {''.join(told)}"
        return self.note(FINDING, f"{subject} {span}." if told else "", "In short")

    def data(self, name: str, jsonable: Any) -> None:
        """Record values that are not shown. Arrays become lists."""
        try:
            text = json.dumps(jsonable, allow_nan=False, default=lambda array: array.tolist())
        except (ValueError, AttributeError) as error:
            raise HearsayError(f"The data {name!r} cannot be stored as JSON: {error}") from None
        self._add(stored.Data(name=name, value=json.loads(text)))

    def _add(self, item: stored.Item) -> None:
        # A cell that is run again replaces its item, in the same place.
        if item.name in self._items:
            self._remove_figure(self._items[item.name])
        self._items[item.name] = item
        self._write()

    def _remove_figure(self, item: stored.Item) -> None:
        if isinstance(item, stored.Picture):
            (self.folder / item.file).unlink(missing_ok=True)

    def _write(self) -> None:
        results = stored.ResultFile(format=1, items=list(self._items.values()))
        write_text(self.folder / stored.RESULTS_FILE, results.model_dump_json(indent=1) + "\n")


def mermaid_text(text: str) -> str:
    """Escape a user's text, such as a generator's name, for a quoted label of a diagram.

    >>> mermaid_text('2,296 clips (f5-tts): "_b_"')
    '2,296 clips (f5-tts): #34;#95;b#95;#34;'
    """
    return _SIGN.sub(lambda sign: sign["harmless"] or f"#{ord(sign[0])};", text)


def _earlier_results(folder: Path) -> list[stored.Item] | None:
    """Read the items in a folder, if it is ours: other programs write a results.json too."""
    try:
        return stored.ResultFile.model_validate_json(
            (folder / stored.RESULTS_FILE).read_bytes()
        ).items
    except (OSError, ValueError):
        return None


def _refuse_repeats(table: str, what: str, names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise HearsayError(f"The table {table!r} repeats the {what} {examples(repeated)}.")


def _cell(value: Any) -> stored.Cell:
    if isinstance(value, Estimate):
        numbers = {part: _defined(getattr(value, part)) for part in ("value", "low", "high")}
        return stored.Measured(**numbers, note=value.note)
    value = value.item() if isinstance(value, np.number | np.bool_) else value
    if pd.isna(value) is True:
        return None
    if isinstance(value, float) and math.isinf(value):
        return stored.Measured(value=value)  # Alone, "Infinity" would be read back as text.
    return value if isinstance(value, bool | int | float) else str(value)


def _defined(number: float | None) -> float | None:
    return None if number is None or math.isnan(number) else float(number)


def as_svg(figure: Figure) -> str:
    """Draw a figure, the same on every run."""
    text = StringIO()
    # Without a salt and with a date, the same figure would differ from run to run.
    with matplotlib.rc_context({"svg.hashsalt": "hearsay", "svg.fonttype": "none"}):
        figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
    if figure.canvas.manager is not None:
        from matplotlib import pyplot

        pyplot.close(figure)  # A notebook would show pyplot's open figure a second time.
    return text.getvalue()
