"""Evaluate anyone's scores: read them, join them to a key, and measure with intervals."""

from hearsay_core.evaluation.keys import Selection
from hearsay_core.evaluation.result import Evaluation, evaluate
from hearsay_core.evaluation.scores import Meaning
from hearsay_core.evaluation.text import as_text

__all__ = ["Evaluation", "Meaning", "Selection", "as_text", "evaluate"]
