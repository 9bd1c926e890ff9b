"""Subcommands. Each imports its work when it runs, so that ``hearsay --help`` is instant."""

import argparse


def add_study(parser: argparse.ArgumentParser, default: str | None = None) -> None:
    """Add the positional argument that names a study."""
    parser.add_argument(
        "study",
        nargs="?" if default else None,
        default=default,
        metavar="STUDY",
        help="a name in params/, or a YAML file" + (f" (default: {default})" if default else ""),
    )
