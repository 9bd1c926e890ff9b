"""Forensic evidence about one file. It is shown beside a score and never changes it."""

from hearsay_core.evidence.examination import examine
from hearsay_core.evidence.finding import Finding

__all__ = ["Finding", "examine"]
