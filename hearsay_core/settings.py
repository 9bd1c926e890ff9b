"""Validated settings read from YAML, and the files that plug new kinds of them in."""

import importlib
import os
import pkgutil
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Self

import yaml
from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from hearsay_core.errors import HearsayError, unknown

Name = Annotated[str, Field(pattern=r"^[A-Za-z][\w-]*$")]
"""What a user may call a set, a detector, a cost or a rule."""
MOST_LEVELS = 32
MOST_ALIASED = 100_000  # Characters. The aliases of a large study stand for a few thousand.
MOST_PROBLEMS = 10
LONGEST_MESSAGE = 500


class Settings(BaseModel):
    """An immutable block of settings that refuses unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", use_attribute_docstrings=True, allow_inf_nan=False
    )

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, Mapping):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(unknown("key", key, cls.model_fields))
        return given

    @classmethod
    def from_yaml(cls, path: Path) -> Self:
        """Read a YAML file, naming every bad key or value by its place in the file."""
        try:
            return cls.model_validate(read_yaml(path))
        except ValidationError as error:
            raise HearsayError(f"{path} is not valid:\n{explained(error)}") from None


def explained(error: ValidationError) -> str:
    """Give a line for each of the first problems."""
    lines = [_shortened(_explain(problem)) for problem in error.errors()[:MOST_PROBLEMS]]
    if error.error_count() > MOST_PROBLEMS:
        lines.append(f"  and {error.error_count() - MOST_PROBLEMS:,} more")
    return "\n".join(lines)


def read_yaml(path: Path) -> Any:
    """Read a user's YAML file as plain values, or say briefly why it cannot be read."""
    try:
        return yaml.load(path.read_bytes(), _CheckingLoader)
    except OSError as error:
        raise HearsayError(f"Cannot read {path}: {error.strerror}.") from None
    except yaml.YAMLError as error:
        raise HearsayError(f"Cannot read {path}: {_shortened(str(error))}") from None


class _CheckingLoader(yaml.SafeLoader):
    """Refuses repeated keys, deep nesting and runaway aliases before it builds any value."""

    def __init__(self, stream: bytes) -> None:
        super().__init__(stream)
        self._depth = 0
        self._aliased = 0
        # Of each finished node, with its aliases written out: its characters, and its levels.
        self._sizes: dict[yaml.Node, int] = {}
        self._levels: dict[yaml.Node, int] = {}

    def compose_node(self, parent: yaml.Node | None, index: Any) -> yaml.Node:
        event = self.peek_event()
        line = event.start_mark.line + 1
        self._check_depth(1, line)
        self._depth += 1
        node = super().compose_node(parent, index)
        self._depth -= 1
        assert node is not None
        if isinstance(event, yaml.AliasEvent):
            self._check_alias(node, line)
        else:
            self._measure(node)
        if isinstance(node, yaml.MappingNode):
            _refuse_repeated_keys(node)
        return node

    def construct_object(self, node: yaml.Node, deep: bool = False) -> Any:
        try:
            return super().construct_object(node, deep)
        except (ValueError, LookupError, AttributeError, OverflowError):
            # PyYAML lets these out for such values as the date 2024-13-45.
            kind, line = node.tag.rpartition(":")[2], node.start_mark.line + 1
            raise yaml.YAMLError(
                f"the value on line {line} is no valid {kind}; put text in quote marks"
            ) from None

    def _measure(self, node: yaml.Node) -> None:
        if isinstance(node, yaml.ScalarNode):
            self._sizes[node], self._levels[node] = 1 + len(node.value), 1
            return
        is_mapping = isinstance(node, yaml.MappingNode)
        children = [child for pair in node.value for child in pair] if is_mapping else node.value
        self._sizes[node] = 1 + sum(self._sizes[child] for child in children)
        self._levels[node] = 1 + max((self._levels[child] for child in children), default=0)

    def _check_alias(self, node: yaml.Node, line: int) -> None:
        if node not in self._sizes:
            raise yaml.YAMLError(f"the alias on line {line} is inside its own anchor")
        self._check_depth(self._levels[node], line)
        self._aliased += self._sizes[node]
        if self._aliased > MOST_ALIASED:
            raise yaml.YAMLError(
                f"by line {line}, its aliases stand for over {MOST_ALIASED:,} characters"
            )

    def _check_depth(self, further_levels: int, line: int) -> None:
        if self._depth + further_levels > MOST_LEVELS:
            raise yaml.YAMLError(f"line {line} is nested more than {MOST_LEVELS} levels deep")


def _refuse_repeated_keys(mapping: yaml.MappingNode) -> None:
    """PyYAML keeps the last of two equal keys, which would drop a detector without a word."""
    seen = set()
    for key, _ in mapping.value:
        if isinstance(key, yaml.ScalarNode):
            if key.value in seen:
                raise yaml.YAMLError(f"'{key.value}' is repeated on line {key.start_mark.line + 1}")
            seen.add(key.value)


def _shortened(message: str) -> str:
    """Cut out the middle of a message that quotes a huge value. Its ends say where and why."""
    if len(message) <= LONGEST_MESSAGE:
        return message
    return f"{message[: LONGEST_MESSAGE // 2]} … {message[-LONGEST_MESSAGE // 2 :]}"


def _explain(problem: Mapping[str, Any]) -> str:
    place = ".".join(str(part) for part in problem["loc"]) or "top level"
    if problem["type"] == "literal_error":
        choices = problem["ctx"]["expected"].replace(" or ", ", ").replace("'", "").split(", ")
        return f"  {place}: {unknown('value', problem['input'], choices)}"
    if problem["type"] in ("value_error", "missing"):
        return f"  {place}: {problem['msg'].removeprefix('Value error, ')}"
    return f"  {place}: {problem['msg']}, not {problem['input']!r}"


def kinds(package: str) -> list[str]:
    """List a package's plug-ins: its modules, less those that start with an underscore."""
    modules = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [module.name for module in modules if not module.name.startswith("_")]


def kind_class(package: str, kind: object) -> type[Settings]:
    """Return the ``KIND`` class of a package's plug-in."""
    if kind not in kinds(package):
        raise ValueError(unknown("kind", kind, kinds(package)))
    return importlib.import_module(f"{package}.{kind}").KIND


def plug_in(package: str, given: Any) -> Any:
    """Validate a block of settings with the class that its ``kind`` names."""
    if not isinstance(given, Mapping):
        return given
    return kind_class(package, given.get("kind")).model_validate(given)


def locate(folder: Path, setting: str) -> Path:
    """Resolve a path setting, which may hold ``~`` and ``$VARIABLES``."""
    return (folder / Path(os.path.expandvars(setting)).expanduser()).resolve()
