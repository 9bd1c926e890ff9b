"""The one error that a user is meant to read, and helpers that word it."""

from collections.abc import Iterable
from difflib import get_close_matches
from importlib.util import find_spec

STUDY_PACKAGES = ("pyarrow", "sklearn", "papermill")
"""Some of those that only the ``study`` extra installs, by which to tell that it is there."""


class HearsayError(ValueError):
    """Bad input or a refused step. The message names the cause and, where it can, the remedy."""


def not_installed(package: str) -> HearsayError:
    """Say what to type for a package that the light install leaves out."""
    extra = "plots" if package == "matplotlib" else "study"
    return HearsayError(
        f"This needs {package}, which the light install leaves out. Add it with:\n"
        f'    pip install "hearsay[{extra}]"'
    )


def require(*packages: str) -> None:
    """Refuse, before any work, what would fail for want of one of these packages."""
    for package in packages:
        if find_spec(package) is None:
            raise not_installed(package)


def unknown(what: str, given: object, choices: Iterable[object]) -> str:
    """Say that a name is not among the choices, and which is nearest.

    >>> unknown("parameter", "flod", ["fold", "study"])
    "Unknown parameter 'flod'. Did you mean 'fold'? Valid choices: fold, study."
    """
    names = [str(choice) for choice in choices]
    nearest = get_close_matches(str(given).lower(), names, n=1, cutoff=0.5)
    hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
    return f"Unknown {what} {given!r}.{hint} Valid choices: {', '.join(names) or 'none'}."


def examples(values: Iterable[object], most: int = 5) -> str:
    """List the first few values and count the rest.

    >>> examples("abcd", most=2)
    'a, b and 2 more'
    """
    names = [str(value) for value in values]
    rest = f" and {len(names) - most} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest
