"""Arguments that several subcommands take."""

import argparse
from collections.abc import Callable


def add_study(parser: argparse.ArgumentParser, left_out: str = "") -> None:
    """Add the positional argument that names a study. ``left_out`` makes it optional."""
    parser.add_argument(
        "study",
        nargs="?" if left_out else None,
        metavar="STUDY",
        help="a name in params/, or a YAML file" + (f" (default: {left_out})" if left_out else ""),
    )


def add_format(add: Callable[..., object]) -> None:
    """Add the option that lays tables out for a paper."""
    formats = ("text", "csv", "markdown", "latex")
    add("--format", choices=formats, default="text", help="how to lay the tables out")


def add_scheduler(add: Callable[..., object]) -> None:
    """Add the option that names a cluster."""
    add(
        "--scheduler",
        metavar="ADDRESS",
        type=_address,
        help="run on this Dask cluster, such as tcp://HOST:8786; its workers need these folders",
    )


def _address(text: str) -> str:
    if not text.strip():  # Most likely an unset variable, and not a wish to run here.
        raise argparse.ArgumentTypeError("the address is empty")
    return text.strip()
