"""Score ready-made detectors on labelled corpora, with no study."""

from hearsay_core.benchmark.results import Benchmark
from hearsay_core.benchmark.run import benchmark

__all__ = ["Benchmark", "benchmark"]
