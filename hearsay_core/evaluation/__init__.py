"""Evaluate anyone's scores: read them, join them to a key, and measure with intervals."""

from hearsay_core.evaluation.comparison import Comparison, compare
from hearsay_core.evaluation.keys import Selection
from hearsay_core.evaluation.layout import as_format
from hearsay_core.evaluation.result import Evaluation, evaluate
from hearsay_core.evaluation.scores import Meaning
from hearsay_core.evaluation.systems import Columns
from hearsay_core.evaluation.text import as_text
from hearsay_core.evaluation.verification import evaluate_verification

__all__ = [
    "Columns",
    "Comparison",
    "Evaluation",
    "Meaning",
    "Selection",
    "as_format",
    "as_text",
    "compare",
    "evaluate",
    "evaluate_verification",
]
