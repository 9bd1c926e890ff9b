"""Run a study's out-of-date notebooks, and write its results to book/results."""

import argparse
import sys
from contextlib import ExitStack

from hearsay_core.cli._arguments import add_scheduler, add_study
from hearsay_core.errors import STUDY_PACKAGES, require


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser, left_out="the workspace's only study, or else starter")
    add_scheduler(parser.add_argument)
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would run and why, and run no notebook"
    )
    parser.add_argument(
        "--force",
        action="store_true",
        help="run every notebook again, as after a change to code; features and fits are kept",
    )


def run(arguments: argparse.Namespace) -> int:
    require(*STUDY_PACKAGES)
    from hearsay_core.study import provenance
    from hearsay_core.study.clips import load_data
    from hearsay_core.study.config import default_study, load_study
    from hearsay_core.study.run import forecast, publish
    from hearsay_core.study.run.execute import execute_all
    from hearsay_core.study.run.plan import plan
    from hearsay_core.study.scaffold import check_up_to_date
    from hearsay_core.study.skipping import why_skipped

    study = load_study(arguments.study or default_study())
    check_up_to_date(study.workspace, study.notebooks)
    publish.check_destination(study)
    with ExitStack() as stack:
        if arguments.scheduler:
            from hearsay_core.parallel import cluster
            from hearsay_core.study.run.surroundings import sample_files

            stack.enter_context(
                cluster.joined(arguments.scheduler, study.runs, sample_files(study))
            )
        data = load_data(study, save_folds=not arguments.dry_run)
        at_start, stages = provenance.sources(study), plan(data)
        jobs = [job for stage in stages for job in stage]
        reasons = forecast.reasons(study, jobs, arguments.force)
        for note in data.notes:
            print(note, file=sys.stderr)
        for name in study.notebooks:
            if why := why_skipped(study, data.clips, name):
                print(f"{name} is skipped: {why}.", file=sys.stderr)
        for sentence in forecast.about_the_holdout(data, list(reasons)):
            print(sentence, file=sys.stdout if arguments.dry_run else sys.stderr)
        if arguments.dry_run:
            for label, reason in reasons.items():
                print(f"{label}: {reason}")
            print(f"Would run {len(reasons)} of {len(jobs)} notebook jobs.")
            return 0
        if arguments.force:
            publish.discard(jobs)
        ran = execute_all(study, stages)
        publish.check_unchanged(study, at_start, [job for job in jobs if job.label in reasons])
        forecast.remember(study, jobs)
        folder = publish.publish(data, jobs)
    print(f"Ran {ran} of {len(jobs)} notebook jobs. The results are in {folder}")
    return 0
