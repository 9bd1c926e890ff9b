"""Measure and compare detectors from their scores: metrics, intervals and a DET plot."""

import argparse
import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hearsay_core.cli._arguments import add_format
from hearsay_core.errors import HearsayError, require, unknown

if TYPE_CHECKING:
    from hearsay_core.evaluation import Comparison

CLASSES = ("synthetic", "real")
COLUMNS = ("name", "label", "attack", "speaker")
PLOT_FORMATS = (".png", ".svg", ".pdf")
_WITH_SASV = ("scores", "key", "sasv", "subset", "format", "json", "draws", "seed")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options."""
    add = parser.add_argument
    add("scores", nargs="+", type=Path, metavar="SCORES", help="a table for each system")
    add("--key", type=Path, help="a table of names and labels, joined to the scores by name")

    add = parser.add_argument_group("what the files mean").add_argument
    add(
        "--higher",
        default="synthetic",
        metavar="CLASS",
        help="what a higher score means: synthetic (default), real, or one for each system",
    )
    add("--probabilities", action="store_true", help="scores are not log-likelihood ratios")
    add("--llr", action="store_true", help="they are, though all lie between 0 and 1")
    add("--prior", type=float, help="the probabilities' prior of synthetic speech (default: 0.5)")
    add("--one-means", choices=CLASSES, default="synthetic", help="the class labelled 1")
    add("--all-are", choices=CLASSES, help="the class of every clip, where there are no labels")
    add("--score-column", action="append", default=[], metavar="A,B", help="a system a column")
    for column in COLUMNS:
        add(f"--{column}-column", metavar="HEADING", help=f"where the {column} is")
    add("--sasv", action="store_true", help="spoofing-aware verification scores: give the a-DCF")

    add = parser.add_argument_group("which trials count").add_argument
    add("--subset", help="eval (the default), progress, hidden or all, in an ASVspoof 2021 key")
    for option, effect in [("--only", "keep only"), ("--without", "leave out")]:
        add(option, action="append", default=[], metavar="COLUMN=A,B", help=f"{effect} such rows")
    add("--common", action="store_true", help="only the clips that every system scored")

    add = parser.add_argument_group("what to report").add_argument
    add("--by", action="append", metavar="COLUMN", help="break down by this column")
    add("--threshold", type=float, help="count errors at this score, fixed beforehand")
    add(
        "--cost",
        type=float,
        nargs=3,
        metavar=("PRIOR", "FALSE_ALARM", "MISS"),
        help="add a cost named custom",
    )
    add("--all-costs", action="store_true", help="also show the HEARSAY challenge's three costs")
    add("--asv-scores", type=Path, metavar="FILE", help="a verifier's scores: give the min t-DCF")
    add("--asv-key", type=Path, metavar="FILE", help="their labels, as ASVspoof 2021 gives them")
    add_format(add)
    add("--table", metavar="NAME", help="print only systems, differences, or a --by column")
    add("--plot", type=Path, metavar="FILE", help="draw the DET curve as .png, .svg or .pdf")
    add("--json", action="store_true", help="print JSON, with rates as fractions")
    add("--draws", type=int, default=1000, help="bootstrap draws (default: 1000)")
    add("--seed", type=int, default=0, help="bootstrap seed (default: 0)")


def run(args: argparse.Namespace) -> int:
    """Print the evaluation, and nothing else, on standard output."""
    import pandas as pd

    from hearsay_core.evaluation import Evaluation, as_text
    from hearsay_core.evaluation.comparison_text import comparison_text

    if args.json and args.format != "text":
        raise HearsayError("Ask for --json or for --format, not both.")
    if args.sasv:
        return _run_verification(args)
    if args.plot:
        if args.plot.suffix.lower() not in PLOT_FORMATS:
            raise HearsayError(unknown("plot format", args.plot.suffix, PLOT_FORMATS))
        require("matplotlib")
    # Where pyarrow is installed, pandas would hold a second copy of every name.
    with pd.option_context("mode.string_storage", "python"):
        comparison = _compare(args)
    only = Evaluation.of(comparison) if len(comparison.trials) == 1 else None
    if args.json:
        printed = json.dumps((only or comparison).report, indent=2)
    elif only and args.format == "text" and not args.table:
        printed = as_text(only.report, args.all_costs)
    else:
        printed = comparison_text(comparison, args.format, args.table, args.all_costs)
    if args.plot:
        _save_plot((only or comparison).curves(), args.plot)
    if args.json or args.format != "text":
        for name, report in comparison.report["systems"].items():
            for warning in report["warnings"]:
                print(f"Warning{'' if only else f', {name}'}: {warning}", file=sys.stderr)
    print(printed)
    return 0


def _compare(args: argparse.Namespace) -> "Comparison":
    from hearsay_core.evaluation import Columns, Meaning, Selection, compare
    from hearsay_core.metrics import COSTS, Cost

    meanings = [
        Meaning(higher.strip(), args.probabilities, args.prior, args.one_means, args.llr)
        for higher in args.higher.split(",")
    ]
    systems = [name.strip() for names in args.score_column for name in names.split(",")]
    return compare(
        args.scores,
        args.key,
        meaning=meanings[0] if len(meanings) == 1 else meanings,
        selection=Selection(
            args.subset, _values_by_column(args.only), _values_by_column(args.without)
        ),
        columns=Columns(systems, *(getattr(args, f"{name}_column") for name in COLUMNS)),
        all_are=args.all_are,
        common=args.common,
        by=args.by,
        threshold=args.threshold,
        costs={**COSTS, "custom": Cost(*args.cost)} if args.cost else COSTS,
        asv_scores=args.asv_scores,
        asv_key=args.asv_key,
        draws=args.draws,
        seed=args.seed,
    )


def _run_verification(args: argparse.Namespace) -> int:
    from hearsay_core.evaluation import as_format, evaluate_verification

    plain = argparse.ArgumentParser()
    add_arguments(plain)
    for name, default in vars(plain.parse_args(["scores"])).items():
        if name not in _WITH_SASV and getattr(args, name) != default:
            raise HearsayError(f"--{name.replace('_', '-')} does not apply with --sasv.")
    options = {name: getattr(args, name) for name in ("subset", "draws", "seed")}
    table = evaluate_verification(args.scores, args.key, **options)
    report = {"version": 1, "systems": table.to_dict("index")}
    print(json.dumps(report, indent=2) if args.json else as_format(table, args.format))
    return 0


def _values_by_column(filters: list[str]) -> dict[str, list[str]]:
    values: dict[str, list[str]] = {}
    for written in filters:
        column, equals, listed = written.partition("=")
        if not equals:
            raise HearsayError(f"Write {written!r} as COLUMN=VALUE, such as codec=C04,C07.")
        values.setdefault(column.strip(), []).extend(value.strip() for value in listed.split(","))
    return values


def _save_plot(curves: dict[str, Any], path: Path) -> None:
    from hearsay_core.report.plots import det_curves
    from hearsay_core.store import atomic

    figure = det_curves(curves)
    try:
        with atomic(path) as partial:
            figure.savefig(partial, bbox_inches="tight")
    except OSError as error:
        raise HearsayError(f"Cannot write {path}: {error.strerror}.") from None
    print(f"The DET plot is in {path}.", file=sys.stderr)
