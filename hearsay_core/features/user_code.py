"""A Python class of the user's own, named as ``file.py:Class``."""

import json
import sys
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from hearsay_core import store
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.settings import locate


def _checked(address: str) -> str:
    file, _, name = address.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise ValueError(f"write a class as file.py:Class, not {address!r}")
    return address


ClassAddress = Annotated[str, AfterValidator(_checked)]


def _as_json(given: Any) -> str:
    values = json.loads(given) if isinstance(given, str) else given
    if not isinstance(values, dict):
        raise ValueError("write the arguments as names and values")
    return json.dumps(values, sort_keys=True, default=str)


Arguments = Annotated[str, BeforeValidator(_as_json), Field(exclude_if=lambda text: text == "{}")]
"""A class's keyword arguments. They are held as JSON, so that settings can be hashed."""


def located_file(start: Path, setting: str) -> str:
    """Return the absolute path of a file that must exist."""
    path = locate(start, setting)
    if not path.is_file():
        raise HearsayError(f"There is no file {path}. Correct the path; it starts at {start}.")
    return str(path)


def located_class(start: Path, address: str) -> str:
    """Make an address absolute, without running its file."""
    file, _, name = address.rpartition(":")
    return f"{located_file(start, file)}:{name}"


def class_file(address: str) -> Path:
    """Return an address's file."""
    return Path(address.rpartition(":")[0])


def load_class(address: str) -> Any:
    """Run a file as it now is, and return its class."""
    file, _, name = address.rpartition(":")
    # An import could take stale bytecode, which is checked only by size and whole seconds.
    module = ModuleType(f"user_code_{store.key(file)}")
    module.__file__ = file
    sys.modules[module.__name__] = module  # Dataclasses look their module up.
    try:
        exec(compile(Path(file).read_bytes(), file, "exec"), vars(module))
    except Exception as error:
        raise HearsayError(f"Cannot run {file}: {error!r}") from error
    classes = {key: value for key, value in vars(module).items() if isinstance(value, type)}
    if name not in classes:
        raise HearsayError(f"{file}: {unknown('class', name, classes)}")
    return classes[name]
