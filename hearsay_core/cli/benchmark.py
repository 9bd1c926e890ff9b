"""Score ready-made detectors on labelled corpora: tables, score files and a report."""

import argparse
import sys
from pathlib import Path

from hearsay_core.cli._arguments import add_format, add_scheduler


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = (
        "Words such as name=sls or outputs=synthetic,real are options of the model or corpus "
        "before them. Run the same command again to resume."
    )
    add = parser.add_argument
    sources = {
        "--model": "shipped, an exported folder, a hub name or folder, FILE.onnx or FILE.py:Class",
        "--corpus": "a folder with real/ and fake/, a table of paths and labels, or KIND:PATH",
    }
    for option, kinds in sources.items():
        add(
            option, nargs="+", action="extend", required=True, metavar=option[2].upper(), help=kinds
        )
    add("--out", type=Path, required=True, metavar="DIR", help="empty, or an earlier benchmark's")
    add(
        "--condition",
        nargs="+",
        action="extend",
        default=[],
        metavar="NAME",
        help="also under a perturbation, such as noise, injection (a phone line) or playback",
    )
    add("--checkpoints", action="store_true", help="also after 2, 3, 6, 9, 12 and 15 s of speech")
    add("--sample", type=int, metavar="N", help="at most N clips of each class from each corpus")
    add_format(add)
    add_scheduler(add)
    add("--draws", type=int, default=1000, help="bootstrap draws (default: 1000)")
    add("--seed", type=int, default=0, help="of the draws, sample and perturbations (default: 0)")


def run(args: argparse.Namespace) -> int:
    """Print the tables, and nothing else, on standard output."""
    from hearsay_core.benchmark import benchmark, report
    from hearsay_core.parallel.allocator import keep_freed_memory

    keep_freed_memory()
    names = ("checkpoints", "sample", "scheduler", "draws", "seed")
    options = {name: getattr(args, name) for name in names}
    conditions = [name for given in args.condition for name in given.split(",")]
    found = benchmark(args.model, args.corpus, args.out, conditions=conditions, **options)
    print(report.summary(found, args.format))
    print(f"The scores, the tables and report.html are in {args.out}.", file=sys.stderr)
    return 0
