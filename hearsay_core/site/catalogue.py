"""The studies of a workspace and what they published, checked against their settings."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, TypeVar

from pydantic import BaseModel, ValidationError

from hearsay_core.errors import HearsayError, examples, unknown
from hearsay_core.report import stored
from hearsay_core.report.names import Names
from hearsay_core.settings import read_yaml
from hearsay_core.study.config import ShownName, read_study
from hearsay_core.study.provenance import stored as stored_provenance
from hearsay_core.study.provenance import why_results_are_stale

GENERATED = "studies"
"""The folder of the book that holds the generated pages."""

Model = TypeVar("Model", bound=BaseModel)
Value = TypeVar("Value")


class Description(BaseModel):
    """What the site needs of a study's YAML."""

    title: str = ""
    description: str = ""


class Wording(BaseModel):
    """The settings that say how a study's pages read."""

    caveat: str = ""
    names: dict[str, ShownName] = {}


class Provenance(Description):
    """How a study's results came about."""

    format: Literal[1, 2]
    warning: str = ""
    study_file: str
    commit: str | None
    versions: dict[str, str]
    seed: int
    seconds: float
    sealed: bool
    inputs: dict[str, str]
    settings: Wording = Wording()


@dataclass(frozen=True)
class Study:
    """A study, with each notebook's items by name. One that has not run has no provenance."""

    name: str
    about: Description
    provenance: Provenance | None = None
    results: dict[str, dict[str, stored.Item]] = field(default_factory=dict)
    executed: dict[str, Path] = field(default_factory=dict)

    @property
    def notebooks(self) -> list[str]:
        return sorted({*self.results, *self.executed})

    @property
    def commit(self) -> str:
        return (self.provenance and self.provenance.commit) or "unrecorded"

    @property
    def names(self) -> Names:
        return Names(self.provenance.settings.names if self.provenance else {})

    def page(self, name: str = "index") -> str:
        """Return the Sphinx name of one of the study's generated pages."""
        return f"{GENERATED}/{self.name}/{name}"


@dataclass(frozen=True)
class Located:
    """A recorded item and where it comes from."""

    study: Study
    notebook: str
    item: stored.Item

    @property
    def folder(self) -> str:
        return f"results/{self.study.name}/{self.notebook}"

    @property
    def anchor(self) -> str:
        return f"result-{self.item.name}"


@dataclass(frozen=True)
class Catalogue:
    """Every study by name: those with results first."""

    studies: dict[str, Study]

    def items(self, study_name: str, notebook: str) -> dict[str, Located]:
        """Return what a notebook recorded, in order."""
        study = _choose("study", study_name, self.studies)
        if study.provenance is None:
            raise HearsayError(f"The study {study.name!r} has no results. {_rerun(study.name)}")
        items = _choose("notebook", notebook, study.results)
        return {name: Located(study, notebook, item) for name, item in items.items()}

    def item(self, path: str, kind: str) -> Located:
        """Find ``study/notebook/name``, which must be of the given kind."""
        if path.count("/") != 2:
            raise HearsayError(f"Write study/notebook/{kind}, not {path!r}.")
        study, notebook, name = path.split("/")
        items = self.items(study, notebook).items()
        return _choose(kind, name, {key: found for key, found in items if found.item.kind == kind})

    def cell(self, path: str) -> tuple[Located, str, stored.Cell]:
        """Find ``study/notebook/table/row.../column``; return its table, column and cell."""
        if path.count("/") < 4:
            raise HearsayError("Write study/notebook/table/row/column.")
        *table_path, place = path.split("/", 3)
        found = self.item("/".join(table_path), "table")
        assert isinstance(found.item, stored.Table)
        columns = found.item.columns
        # A row's or a column's own name may hold a slash, so match the column from the end.
        endings = (name for name in columns if place.endswith(f"/{name}"))
        column = max(endings, key=len, default=place.rpartition("/")[2])
        rows = {"/".join(row.key): row for row in found.item.rows}
        row = _choose("row", place.removesuffix(f"/{column}"), rows)
        return found, column, _choose("column", column, dict(zip(columns, row.cells, strict=True)))


def read_catalogue(book: Path) -> Catalogue:
    """Read ``results/`` in the book and ``params/`` beside it. Stale results are refused."""
    folders = sorted(path for path in book.glob("results/[!.]*") if path.is_dir())
    studies = {folder.name: _published(folder, book.parent) for folder in folders}
    for path in sorted(book.parent.glob("params/*/study.yaml")):
        name = path.parent.name
        if name not in studies:
            studies[name] = Study(name, read_model(path, Description))
    return Catalogue(studies)


def read_model(path: Path, model: type[Model]) -> Model:
    """Read a JSON or YAML file, naming it if it does not fit the model."""
    try:
        if path.suffix == ".json":
            return model.model_validate_json(path.read_bytes())
        return model.model_validate(read_yaml(path))
    except OSError as error:
        raise HearsayError(f"Cannot read {path}: {error}") from None
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"])) or "top level"
        raise HearsayError(f"Cannot read {path}: {place}: {first['msg']}.") from None


def _published(folder: Path, workspace: Path) -> Study:
    try:
        provenance = read_model(folder / "provenance.json", Provenance)
        _refuse_stale(folder, workspace / provenance.study_file, workspace)
        results: dict[str, dict[str, stored.Item]] = {
            path.parent.name: {
                item.name: item for item in read_model(path, stored.ResultFile).items
            }
            for path in folder.glob(f"*/{stored.RESULTS_FILE}")
        }
    except HearsayError as error:
        file = stored_provenance(folder).get("study_file", "")
        reference = folder.name if file in ("", f"params/{folder.name}/study.yaml") else file
        raise HearsayError(
            f"The results of the study {folder.name!r} cannot be published. {error}\n"
            f"{_rerun(reference)} To build without them, delete {folder}."
        ) from None
    executed = {path.stem: path for path in folder.glob("notebooks/*.ipynb")}
    return Study(folder.name, provenance, provenance, results, executed)


def _refuse_stale(folder: Path, study_file: Path, workspace: Path) -> None:
    if not study_file.is_file():
        raise HearsayError(f"Its settings, {study_file}, are gone.")
    changed = why_results_are_stale(read_study(study_file, workspace), folder)
    if changed:
        raise HearsayError(f"These inputs have changed since it ran: {examples(changed, 10)}.")


def _rerun(study: str) -> str:
    return f"Run `hearsay run {study}`."


def _choose(what: str, name: str, choices: dict[str, Value]) -> Value:
    if name not in choices:
        raise HearsayError(unknown(what, name, choices))
    return choices[name]
