"""The ``hearsay`` command. Each public module of this package is one subcommand.

A subcommand imports its work when it runs, so that ``hearsay --help`` is instant.
"""

import argparse
import atexit
import gc
import importlib
import os
import pkgutil
import sys
from collections.abc import Sequence

from hearsay_core.errors import HearsayError, not_installed


class _Version(argparse.Action):
    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from importlib.metadata import version  # It takes as long to import as --help to run.

        print(f"hearsay {version('hearsay')}")
        parser.exit()


def parser() -> argparse.ArgumentParser:
    """Build the parser of every subcommand."""
    top = argparse.ArgumentParser(
        "hearsay", description="Validate synthetic-speech detectors, and score recordings."
    )
    top.add_argument("--version", action=_Version, nargs=0, help="show the version and exit")
    subparsers = top.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(__path__):
        if found.name.startswith("_"):
            continue
        module = importlib.import_module(f"{__name__}.{found.name}")
        command = subparsers.add_parser(found.name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return top


def main(argv: Sequence[str] | None = None) -> int:
    """Run a subcommand, and return its exit status: 2 when it refuses its input."""
    arguments = parser().parse_args(argv)
    # Searching the libraries' modules for garbage, on import and at exit, takes most of a second.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    try:
        return int(arguments.run(arguments))
    except BrokenPipeError:  # The reader, such as head, has all that it wants.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except (HearsayError, OSError) as error:
        print(f"hearsay: {error}", file=sys.stderr)
        return 2
    except ModuleNotFoundError as error:
        print(f"hearsay: {not_installed(str(error.name).partition('.')[0])}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
