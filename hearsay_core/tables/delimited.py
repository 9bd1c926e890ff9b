"""Read the delimited tables that users bring, however they were saved.

Every cell comes back as stripped text and the index is the line number, so that whatever
interprets a cell later can name the line it came from.

There is one rule for the separator: the file's first lines are split by each in turn, and the
split that explains them best wins. A header that names the required columns explains more than
any layout without one.
"""

import csv
import io
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any, NoReturn

import pandas as pd

from hearsay_core.errors import HearsayError, examples
from hearsay_core.tables.cells import KIND_WORDS, as_number, label_of, plain_word

Aliases = Mapping[str, Sequence[str]]
Rows = dict[int, list[str]]
"""The cells of each row, by its line number."""

SEPARATORS = ("\t", ";", "|", ",", " ")
LIST = "name"
"""The layout of a plain list. Each line is one name, whatever separators it holds."""
SAMPLE_LINES = 50  # The header, or the layout of a file without one, is sought in these.
_NOTHING, _LAYOUT, _HEADER = range(3)  # What a format recognises, from least to most.


@dataclass(frozen=True)
class _Format:
    """One way to read a file."""

    separator: str
    names: list[str]
    """The columns. One named "" is dropped."""
    merit: tuple[int, ...]
    """How well it explains the first lines. Of equal formats, the first in `SEPARATORS` wins."""
    header_line: int = 0
    """Counted from 1; 0 if there is no header."""
    spaced_names: bool = False
    """Whether all fields but the last are one name that holds spaces."""


def read_table(
    path: Path | str,
    columns: Aliases,
    required: Sequence[str],
    layouts: Sequence[str] = (),
    numeric: str = "",
) -> pd.DataFrame:
    """Read a table as text, indexed by line number.

    ``columns`` maps each canonical name to its aliases, best first; case, spaces, hyphens and
    underscores do not matter. Other columns keep their own names, in lower case.
    ``attrs["header"]`` maps each column to its name in the file.

    ``layouts`` are the forms that a file without a header may take, such as "name - label",
    where "-" is a field to drop. ``numeric`` is a required column for which any other column of
    numbers may stand in.
    """
    path = Path(path)
    content = _read_content(path)
    filled = ((number, line) for number, line in enumerate(_lines(content), 1) if line.strip())
    sample = dict(islice(filled, SAMPLE_LINES))
    if not sample:
        raise HearsayError(f"{path} is empty.")
    usable = [layout.split() for layout in layouts if layout != LIST]
    usable = [layout for layout in usable if set(required) <= set(layout)]
    formats: list[_Format] = []
    for separator in SEPARATORS:
        rows = {number: _cells(line, separator) for number, line in sample.items()}
        formats += _headed_formats(rows, separator, columns, required, numeric)
        formats += _headerless_formats(rows, separator, usable, required)
    best = max(formats, key=lambda one: one.merit)
    if LIST in layouts and not best.merit[0]:
        lines = enumerate(map(str.strip, _lines(content)), 1)
        return _table(path, {at: [line.strip('"')] for at, line in lines if line}, [LIST])
    if not best.header_line:
        return _body(path, content, best)
    header = sample[best.header_line]
    if best.merit[0] < len(required):
        _refuse_header(path, header, best, columns, required)
    if repeated := [name for name, count in Counter(best.names).items() if name and count > 1]:
        raise HearsayError(
            f"{path}, line {best.header_line}: repeated column(s) {examples(repeated)}."
        )
    # Pipe-separated corpus files hold transcripts whose quote marks are text and may never close.
    table = _body(path, content, best, quoted=best.separator != "|" or '"' in header)
    table.attrs["header"] = dict(zip(best.names, _cells(header, best.separator), strict=True))
    return table


def _read_content(path: Path) -> bytes:
    try:
        return path.read_text(encoding="utf-8-sig").encode()
    except OSError as error:
        raise HearsayError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise HearsayError(f"{path} is not UTF-8 text. Save it as CSV in UTF-8.") from None


def _lines(content: bytes) -> Iterator[str]:
    # A table that was pasted from Markdown brings its code fences along.
    for line in io.BytesIO(content):
        yield "" if line.startswith(b"```") else line.decode().removesuffix("\n")


def _body(path: Path, content: bytes, form: _Format, quoted: bool = True) -> pd.DataFrame:
    """Read the rows below any header."""
    table = _plain_body(content, form)
    if table is not None:
        table.attrs["source"] = str(path)
        return table
    rows = _rows(path, list(_lines(content)), form.separator, form.header_line, quoted)
    return _table(path, _join_names(rows) if form.spaced_names else rows, form.names)


def _plain_body(content: bytes, form: _Format) -> pd.DataFrame | None:
    """Read rows as programs write them, several times as fast. Return None for any others."""
    separator = form.separator.encode()
    untidy = [b'"', b"```", b"\0", b"\xc2\xa0", b"\n\n", b" \n", b"\n ", b" " + separator]
    untidy += [separator + b" "] + [b"\t"] * (separator != b"\t")
    if content.startswith((b" ", b"\n")) or any(mark in content for mark in untidy):
        return None
    try:
        table = pd.read_csv(
            io.BytesIO(content),
            sep=form.separator,
            header=None,
            skiprows=form.header_line,
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
        )
    except ValueError:
        return None
    if table.shape[1] != len(form.names) or (table[0] == "").any():
        return None
    kept = {place: name for place, name in enumerate(form.names) if name}
    lines = pd.RangeIndex(len(table), name="line") + form.header_line + 1
    return table[list(kept)].rename(columns=kept).set_axis(lines).astype(str)


def _reader(lines: Sequence[str], separator: str, **dialect: Any) -> Iterator[list[str]]:
    if separator == " ":
        lines = [line.replace("\t", " ") for line in lines]
    # Strict quoting allows nothing after a closing quote, not even a space.
    trimmed = (line.strip(" ") + "\n" for line in lines)
    return csv.reader(trimmed, delimiter=separator, skipinitialspace=True, **dialect)


def _cells(line: str, separator: str) -> list[str]:
    return [cell.strip() for cell in next(_reader([line[:10_000]], separator))]


def _rows(path: Path, lines: list[str], separator: str, skip: int, quoted: bool = True) -> Rows:
    """Split the lines after the first ``skip``. Return the rows that hold anything, by line."""
    rows = {}
    line = skip + 1
    quoting = csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    try:
        for row in _reader(lines[skip:], separator, strict=True, quoting=quoting):
            text = "".join(row)
            if text.strip():
                rows[line] = row
            line += 1 + text.count("\n")
    except csv.Error as error:
        raise HearsayError(f"{path}, line {line}: check the quote marks ({error}).") from None
    return rows


def _table(path: Path, rows: Rows, names: Sequence[str]) -> pd.DataFrame:
    """Make a table of the named columns; a column named "" is dropped."""
    if not rows:
        raise HearsayError(f"{path} has a header and no rows.")
    for line, row in rows.items():
        if len(row) > len(names) and "".join(row[len(names) :]).strip():
            raise HearsayError(
                f"{path}, line {line}: {len(row)} fields where {len(names)} are expected. "
                "Put quote marks around a value that holds the separator."
            )
    columns = {
        name: [row[place].strip() if place < len(row) else "" for row in rows.values()]
        for place, name in enumerate(names)
        if name
    }
    table = pd.DataFrame(columns, index=pd.Index(list(rows), name="line"), dtype=str)
    table.attrs["source"] = str(path)
    return table


def _column_names(header: Sequence[str], columns: Aliases) -> list[str]:
    names = [cell.lower() for cell in header]
    free = [plain_word(cell) for cell in header]
    for canonical, aliases in columns.items():
        in_order = aliases if canonical in aliases else (canonical, *aliases)
        present = [name for name in map(plain_word, in_order) if name in free]
        for place, name in enumerate(free):
            if present and name == present[0]:
                names[place], free[place] = canonical, ""
            elif name and names[place] == canonical:  # Another heading came before its own.
                names[place] = f"other {canonical}"
    return names


def _headed_formats(
    rows: Rows, separator: str, columns: Aliases, required: Sequence[str], numeric: str
) -> Iterator[_Format]:
    """Yield a format for each line that might be the header."""
    below = [*list(rows.values())[1:], []]
    for (line, cells), next_row in zip(rows.items(), below, strict=True):
        names = _column_names(cells, columns)
        found, known = set(required) & set(names), set(columns) & set(names)
        others = [cell for name, cell in zip(names, next_row, strict=False) if name not in columns]
        is_plain_header = all(as_number(cell) is None for cell in cells)
        if (
            numeric
            and known
            and is_plain_header
            and any(as_number(one) is not None for one in others)
        ):
            found.add(numeric)
        # A title can hold a column's name too, but is seldom as wide as the row below it.
        merit = (
            len(found),
            _HEADER if known else _NOTHING,
            len(next_row) == len(names),
            len(known),
        )
        yield _Format(separator, names, merit, header_line=line)


def _headerless_formats(
    rows: Rows, separator: str, layouts: list[list[str]], required: Sequence[str]
) -> Iterator[_Format]:
    """Yield a format for each layout that at least half of the rows fit."""
    rows = {line: row for line, row in rows.items() if any(row)}
    for layout in layouts:
        # Speech DF Arena writes paths unquoted: all but the last field is the name.
        spaced = separator == " " and len(layout) == 2 and layout[0] == "name"
        split = _join_names(rows) if spaced else rows
        fitting = [row for row in split.values() if _fits(row, layout)]
        if fitting and 2 * len(fitting) >= len(rows):
            # "a 0,5" is a name and a decimal comma, since the name "a 0" would hold a separator.
            clips = "".join(row[layout.index("name")] for row in fitting if "name" in layout)
            unsplit = sum(clips.count(other) for other in SEPARATORS)
            # Two fields fit almost anything, so a layout that explains more of them comes first.
            merit = (len(required), _LAYOUT, len(layout) > 2, len(fitting), -unsplit)
            yield _Format(separator, [name.strip("-") for name in layout], merit, 0, spaced)


def _join_names(rows: Rows) -> Rows:
    return {line: [" ".join(row[:-1]), row[-1]] for line, row in rows.items()}


def _fits(row: Sequence[str], layout: Sequence[str]) -> bool:
    if len(row) != len(layout):
        return False
    fields = dict(zip(layout, row, strict=True))
    if "score" in fields and as_number(fields["score"]) is None:
        return False
    if "label" in fields and label_of(fields["label"]) is None:
        return False
    if "kind" in fields and plain_word(fields["kind"]) not in KIND_WORDS:
        return False
    return fields.get("name") != ""


def _refuse_header(
    path: Path, header: str, form: _Format, columns: Aliases, required: Sequence[str]
) -> NoReturn:
    wanted = " and no ".join(
        f"{name} column (headed {' or '.join(dict.fromkeys((name, *columns.get(name, ()))))})"
        for name in required
        if name not in form.names
    )
    shown = header.strip()[:120]
    raise HearsayError(f"{path} has no {wanted}. Line {form.header_line} reads {shown!r}.")
