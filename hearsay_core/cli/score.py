"""Score recordings: is the speech in them real or synthetic?"""

import argparse
import sys
from pathlib import Path

from hearsay_core.scoring import FAR, PRIOR


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    parser.epilog = "Exit status: 0; 1 if some file got no score; 2 if the command was refused."
    parser.add_argument("paths", nargs="+", type=Path, metavar="PATH", help="files, folders, lists")

    add = parser.add_argument_group("what to write").add_argument
    add("--out", type=Path, metavar="FILE", help="the table (default: standard output)")
    add("--template", type=Path, metavar="FILE", help="write a two-column submission in its order")
    add("--json", type=Path, metavar="DIR", help="each file's channels, passages and evidence")
    add("--html", type=Path, metavar="FILE", help="a report to read, play and print")

    add = parser.add_argument_group("how to judge").add_argument
    add("--study", help="use a study's frozen rule in place of the shipped detector")
    add("--model", type=Path, metavar="DIR", help="use a folder written by 'hearsay export'")
    add(
        "--prior",
        type=float,
        default=PRIOR,
        help="cm-score's prior of synthetic speech (default: %(default)s)",
    )
    add(
        "--far",
        type=float,
        default=FAR,
        help="share of real clips called likely_synthetic (default: %(default)s)",
    )


def run(args: argparse.Namespace) -> int:
    """Print the table, and nothing else, on standard output; for a terminal, an overview."""
    from hearsay_core import score
    from hearsay_core.parallel.allocator import keep_freed_memory
    from hearsay_core.scoring.terminal import overview

    keep_freed_memory()
    names = ("template", "json", "html", "study", "model", "prior", "far")
    options = {name: getattr(args, name) for name in names}
    is_watched = sys.stdout.isatty() and bool(args.out or not args.template)
    rows = score(args.paths, out=args.out or (None if is_watched else sys.stdout), **options)
    unscored = rows[rows["cm-score"].isna()]
    if is_watched:
        print(overview(rows, is_saved=bool(args.out)))
        for what, path in {"table": args.out, "details": args.json, "report": args.html}.items():
            if path:
                print(f"Saved the {what} in {path}.")
        if not args.html:
            print("To listen, and for a report in plain words, add --html report.html.")
    else:
        for row in unscored.itertuples():
            print(f"No score for {row.filename!r} ({row.verdict}): {row.reason}", file=sys.stderr)
    return 1 if len(unscored) else 0
