"""Run a study's out-of-date notebooks, and write its results to book/results."""

import argparse

from hearsay_core.commands import add_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser, default="starter")


def run(arguments: argparse.Namespace) -> int:
    from hearsay_core.clips import load_data
    from hearsay_core.pipeline.execute import execute_all
    from hearsay_core.pipeline.plan import plan
    from hearsay_core.pipeline.publish import publish
    from hearsay_core.study import load_study

    study = load_study(arguments.study)
    stages = plan(load_data(study))
    jobs = [job for stage in stages for job in stage]
    ran = execute_all(stages)
    print(f"Ran {ran} of {len(jobs)} notebook jobs. The results are in {publish(study, jobs)}")
    return 0
