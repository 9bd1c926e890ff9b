"""A directive that documents a pydantic settings class from the class itself."""

import json
import pkgutil
from collections.abc import Iterator
from typing import Any, Literal, get_args, get_origin

from docutils import nodes
from pydantic import BaseModel
from pydantic.fields import FieldInfo
from pydantic_core import to_jsonable_python

from hearsay_core.errors import HearsayError, unknown
from hearsay_core.site.build import Build, CheckedDirective


class SettingsTable(CheckedDirective):
    """A row for each field of ``module.Class``, or for the fields named after it."""

    def make(self, build: Build, argument: str) -> list[nodes.Node]:
        name, *chosen = argument.split()
        model = _import_model(name)
        for key in chosen:
            if key not in model.model_fields:
                raise HearsayError(unknown("setting", key, model.model_fields))
        body = nodes.tbody()
        for key, default, meaning in setting_rows(model, chosen):
            words, _ = self.state.inline_text(meaning, self.lineno)
            body += _row([nodes.literal("", key)], [nodes.Text(default)], words)
        head = nodes.thead("", _row(*([nodes.Text(h)] for h in ("Setting", "Default", "Meaning"))))
        columns = [nodes.colspec(colwidth=1) for _ in range(3)]
        group = nodes.tgroup("", *columns, head, body, cols=3)
        return [nodes.table("", group, classes=["colwidths-auto", "hs-settings"])]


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
    if get_origin(field.annotation) is Literal and len(choices := get_args(field.annotation)) > 1:
        meaning += f" One of {', '.join(f'`{choice}`' for choice in choices)}."
    return meaning.strip()


def _row(*entries: list[nodes.Node]) -> nodes.row:
    return nodes.row("", *(nodes.entry("", nodes.paragraph("", "", *words)) for words in entries))
