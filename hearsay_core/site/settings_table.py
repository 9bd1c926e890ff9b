"""A directive that documents a pydantic settings class from the class itself."""

import json
import pkgutil
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Literal, get_args, get_origin

from docutils import nodes
from docutils.parsers.rst.directives import unchanged_required
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.site.build import Build, CheckedDirective

SETTINGS = "hs-settings"
Words = str | list[nodes.Node]


class SettingsTable(CheckedDirective):
    """A row for each field of ``module.Class``, or for the fields named after it.

    ``:under:`` gives the place of the class's block in a file, which then starts each name.
    """

    option_spec = {"under": unchanged_required}

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        name, *chosen = argument.split()
        model = _import_model(name)
        for key in chosen:
            if key not in model.model_fields:
                raise HearsayError(unknown("setting", key, model.model_fields))
        place = f"{self.options['under']}." if "under" in self.options else ""
        rows: list[list[Words]] = [
            [[nodes.literal("", place + key)], default, self._markup(meaning)]
            for key, default, meaning in setting_rows(model, chosen)
        ]
        return [table(["Setting", "Default", "Meaning"], rows, SETTINGS)]

    def _markup(self, text: str) -> list[nodes.Node]:
        return self.state.inline_text(text, self.lineno)[0]


def table(headings: Sequence[str], rows: Iterable[Sequence[Words]], *classes: str) -> nodes.table:
    """Lay out a table. A cell that is a string stays plain text."""
    head, body = nodes.thead("", _row(headings)), nodes.tbody("", *map(_row, rows))
    columns = [nodes.colspec(colwidth=1) for _ in headings]
    group = nodes.tgroup("", *columns, head, body, cols=len(columns))
    return nodes.table("", group, classes=["colwidths-auto", *classes])


def setting_rows(
    model: type[BaseModel], chosen: list[str], defaults: Any = None, within: tuple[type, ...] = ()
) -> Iterator[tuple[str, str, str]]:
    """Yield each field's dotted name, default and meaning, with nested settings after their block.

    ``defaults`` is the block's default in its parent, which overrides the defaults of its class.
    """
    within = (*within, model)
    for key in chosen or model.model_fields:
        field = model.model_fields[key]
        default = getattr(defaults, key) if isinstance(defaults, model) else _default(field)
        yield key, _default_text(default), _meaning(field)
        for step, block in _blocks(field.annotation):
            if block not in within:
                for inner, text, meaning in setting_rows(block, [], default, within):
                    yield f"{key}{step}.{inner}", text, meaning


def _import_model(name: str) -> type[BaseModel]:
    try:
        model = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise HearsayError(f"Cannot import {name}: {error}") from None
    if not _is_model(model):
        raise HearsayError(f"{name} is not a class of settings.")
    return model


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _blocks(annotation: Any) -> Iterator[tuple[str, type[BaseModel]]]:
    """Yield the settings classes inside a type, each with the step that leads to it."""
    if _is_model(annotation):
        yield "", annotation
    step = {dict: ".NAME", list: "[]", tuple: "[]"}.get(get_origin(annotation), "")
    for argument in get_args(annotation):
        for inner, block in _blocks(argument):
            yield step + inner, block


def _default(field: FieldInfo) -> Any:
    return ... if field.is_required() else field.get_default(call_default_factory=True)


def _default_text(default: Any) -> str:
    if default is ...:
        return "required"
    if isinstance(default, BaseModel):
        return ""  # The rows below give it.
    return json.dumps(to_jsonable_python(default), ensure_ascii=False)


def _meaning(field: FieldInfo) -> str:
    meaning = " ".join((field.description or "").split())
    if choices := ", ".join(f"`{choice}`" for choice in _choices(field.annotation)):
        is_one = get_origin(field.annotation) is Literal
        meaning += f" {'One of' if is_one else 'Choose from'} {choices}."
    return meaning.strip()


def _choices(annotation: Any) -> tuple[Any, ...]:
    """Find the values that a type allows, or that its items or keys do."""
    arguments = get_args(annotation)
    if get_origin(annotation) is Literal:
        return arguments if len(arguments) > 1 else ()
    return next(filter(None, map(_choices, arguments)), ())


def _row(cells: Sequence[Words]) -> nodes.row:
    entries = ([nodes.Text(cell)] if isinstance(cell, str) else cell for cell in cells)
    return nodes.row("", *(nodes.entry("", nodes.paragraph("", "", *words)) for words in entries))
