"""Models and corpora as a user names them: a source, and any options."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import yaml
from pydantic import ValidationError

from hearsay_core.errors import HearsayError
from hearsay_core.settings import explained

Given = str | os.PathLike[str] | Mapping[str, Any]
"""A source; a word such as ``outputs=real,synthetic``, which is an option of the source before it;
or a mapping of ``source`` and options."""


class Spec(NamedTuple):
    """One model or corpus."""

    source: str
    options: dict[str, Any]


def parse(given: Given | Iterable[Given], what: str) -> list[Spec]:
    """Attach each option to its source.

    >>> parse(["a.onnx", "outputs=real,synthetic", "window_samples=64600"], "model")[0].options
    {'outputs': 'real,synthetic', 'window_samples': 64600}
    """
    specs: list[Spec] = []
    for item in [given] if isinstance(given, str | os.PathLike | Mapping) else given:
        if isinstance(item, Mapping):
            options = dict(item)
            if "source" not in options:
                raise HearsayError(f"A {what} given as a mapping needs the key 'source'.")
            specs.append(Spec(os.fspath(options.pop("source")), options))
        elif (option := re.fullmatch(r"(\w+)=(.*)", os.fspath(item))) and not os.path.lexists(item):
            if not specs:
                raise HearsayError(f"The option {item} must follow the {what} that it is for.")
            specs[-1].options[option[1]] = _value(option[1], option[2])
        else:
            specs.append(Spec(os.fspath(item), {}))
    if not specs:
        raise HearsayError(f"Name at least one {what}.")
    return specs


def words(value: Any) -> list[str]:
    """Read an option that is a list, or words with commas between them."""
    return [str(word).strip() for word in (value.split(",") if isinstance(value, str) else value)]


def file_name(name: object) -> str:
    """Make a name fit for a file on any system."""
    return re.sub(r"[^\w.+-]+", "_", str(name)).strip("._") or "unnamed"


def check_distinct(names: Iterable[str], what: str) -> None:
    """Refuse two of a name, whose files would replace each other."""
    for name, count in Counter(name.casefold() for name in names).items():
        if count > 1:
            raise HearsayError(f"More than one {what} is called {name}. Add name=... after each.")


@contextmanager
def checking(source: str) -> Iterator[None]:
    """Turn a refused option into a message."""
    try:
        yield
    except ValidationError as error:
        raise HearsayError(f"The options of {source} are not valid:\n{explained(error)}") from None


def _value(key: str, text: str) -> Any:
    if key in ("name", "subset", "revision"):  # These stay text, even if they are all digits.
        return text
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError:
        return text
