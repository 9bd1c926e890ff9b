"""Run a study's out-of-date notebooks, and write its results to book/results."""

import argparse

from hearsay_core.commands import add_study


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_study(parser, left_out="the workspace's only study, or else starter")


def run(arguments: argparse.Namespace) -> int:
    from hearsay_core.clips import load_data
    from hearsay_core.pipeline.execute import execute_all
    from hearsay_core.pipeline.plan import plan
    from hearsay_core.pipeline.publish import destination, publish
    from hearsay_core.study import default_study, load_study

    study = load_study(arguments.study or default_study())
    destination(study)
    stages = plan(load_data(study))
    jobs = [job for stage in stages for job in stage]
    ran = execute_all(stages)
    print(f"Ran {ran} of {len(jobs)} notebook jobs. The results are in {publish(study, jobs)}")
    return 0
