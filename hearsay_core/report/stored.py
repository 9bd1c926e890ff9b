"""The format of ``results.json``, which notebooks write and the site reads."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

RESULTS_FILE = "results.json"
FINDING = "finding"
"""The name of the note that opens a notebook's page."""


class Stored(BaseModel):
    """A part of a result file. JSON has no infinity, so it is stored as text."""

    model_config = ConfigDict(extra="forbid", ser_json_inf_nan="strings")


class Measured(Stored):
    """An estimate with its interval. What is undefined is ``None``."""

    value: float | None
    low: float | None = None
    high: float | None = None
    note: str = ""


Cell = Measured | bool | int | float | str | None


class Row(Stored):
    """One name for each level of the table's index, and one cell for each column."""

    key: list[str]
    cells: list[Cell]


class Named(Stored):
    """Anything that a notebook records. Pages cite it by its name."""

    name: Annotated[str, Field(pattern=r"^[\w-]+$")]
    title: str = ""


class Table(Named):
    """Rows by columns; ``index`` names the levels of the rows' keys."""

    kind: Literal["table"] = "table"
    caption: str = ""
    index: list[str]
    columns: list[str]
    rows: list[Row]


class Picture(Named):
    """A figure, kept beside the result file."""

    kind: Literal["figure"] = "figure"
    alt: str

    @property
    def file(self) -> str:
        return f"{self.name}.svg"


class Diagram(Named):
    """Mermaid source."""

    kind: Literal["diagram"] = "diagram"
    alt: str
    source: str


class Note(Named):
    """Plain text."""

    kind: Literal["note"] = "note"
    text: str


class Data(Named):
    """Values for a script on the site. They are not shown."""

    kind: Literal["data"] = "data"
    value: JsonValue


Item = Annotated[Table | Picture | Diagram | Note | Data, Field(discriminator="kind")]


class ResultFile(Stored):
    """One notebook's items, in the order of recording."""

    format: Literal[1]
    items: list[Item]
