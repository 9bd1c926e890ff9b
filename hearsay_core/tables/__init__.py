"""The tables that users bring: reading them, interpreting their cells, and joining by name."""

from hearsay_core.tables.cells import (
    escape_formulas,
    holds_pairs,
    one_spelling,
    parse_labels,
    parse_scores,
    plain_name,
    plain_word,
    refuse_repeats,
)
from hearsay_core.tables.delimited import read_table
from hearsay_core.tables.names import AmbiguousNameError, match_names
from hearsay_core.tables.trials import (
    TRIAL_COLUMNS,
    is_own_table,
    is_study_table,
    read_names,
    read_path_columns,
    read_scores,
    read_trials,
)

__all__ = [
    "TRIAL_COLUMNS",
    "AmbiguousNameError",
    "escape_formulas",
    "holds_pairs",
    "is_own_table",
    "is_study_table",
    "match_names",
    "one_spelling",
    "parse_labels",
    "parse_scores",
    "plain_name",
    "plain_word",
    "read_names",
    "read_path_columns",
    "read_scores",
    "read_table",
    "read_trials",
    "refuse_repeats",
]
