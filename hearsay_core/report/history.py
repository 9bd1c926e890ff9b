"""Tables of what the protocol recorded and decided."""

from datetime import datetime

import pandas as pd

from hearsay_core.report import performance
from hearsay_core.report.names import Names
from hearsay_core.scoring.fusion import Rule
from hearsay_core.scoring.model import FUSED
from hearsay_core.settings import locate
from hearsay_core.study import ledger, record
from hearsay_core.study.clips import in_splits
from hearsay_core.study.config import MetricSettings, Study
from hearsay_core.study.exposure import training_elsewhere
from hearsay_core.study.placement import holdout_changes
from hearsay_core.study.protocol.declarations import IN_EFFECT, Sweep, declared, files
from hearsay_core.study.protocol.sweep import Outcome
from hearsay_core.study.roster import Roster
from hearsay_core.study.trials import trials
from hearsay_core.tables import parse_scores, read_table


def events(study: Study, names: Names) -> pd.DataFrame:
    """List the record's acts, marking those made when the holdout could already be known."""
    rows, opened = [], False
    for entry in record.entries(study):
        rows.append(
            {
                "time": f"{datetime.fromisoformat(entry['time']):%Y-%m-%d %H:%M} UTC",
                "act": _act(entry, names),
                "after_unsealing": opened,
                "digest": entry["digest"],
            }
        )
        opened |= entry["act"] == "unseal"
    return pd.DataFrame(rows, pd.RangeIndex(1, len(rows) + 1, name="entry"))


def _act(entry: record.Entry, names: Names) -> str:
    match entry["act"]:
        case "declare":
            return f"The {entry['content']['kind']} “{entry['name']}” is declared"
        case "decide":
            return f"The winner of “{entry['name']}”: {names.shown(entry['winner'] or 'none')}"
        case "ratify":
            return f"The winner of “{entry['name']}” is adopted"
        case "review":
            return f"The draft review {entry['name']} returns {entry['score']}"
    return "The holdout is opened"


def undeclared(study: Study) -> list[str]:
    """Name declaration files that are not in the record, and so are not run."""
    return sorted(set(files(study)) - {entry["name"] for entry in declared(study)})


def decision_rule(sweep: Sweep) -> str:
    """State a declaration's decision rule in words."""
    mark = "the rule in effect" if sweep.kind == "addendum" else "the best"
    sentences = [
        sweep.why.strip(),
        f"The selection cost is the mean minDCF ({sweep.cost}) over these conditions: "
        f"{', '.join(sweep.select_on)}.",
        *(
            f"A candidate must be within {gap} of {mark} on {name}."
            for name, gap in sweep.admit_within.items()
        ),
        "" if sweep.replace_by is None else _margin(sweep.replace_by),
        f"Of those within {sweep.tie} of the lowest, the first listed wins.",
    ]
    return " ".join(filter(None, sentences))


def _margin(gain: float) -> str:
    if gain < 0:
        return f"It may raise that cost by at most {-gain}."
    return f"It must lower that cost by {gain}."


def describe(rule: Rule) -> str:
    """State a rule in a line."""
    weighed = len(set(rule.members.values())) > 1
    members = [f"{weight:g} {name}" if weighed else name for name, weight in rule.members.items()]
    steps = "".join(f", suppressed by {step.detector}" for step in rule.suppress)
    if rule.floor is not None:
        steps = f", each at least {rule.floor:g}{steps}"
    if len(members) == 1:
        return members[0] + (steps or " alone")
    return f"{rule.combine} of {', '.join(members)}{steps}"


def candidates(settings: MetricSettings, clips: pd.DataFrame, outcome: Outcome) -> pd.DataFrame:
    """Show each candidate's costs, its paired gap to the winner, and why it won or lost."""
    sweep, cost = outcome.sweep, f"min_dcf_{outcome.sweep.cost}"
    rows = trials(clips, outcome.scores, condition=None)
    rows = rows[rows["condition"].isin(["clean", *sweep.conditions])]
    measured = performance.measure(settings, rows, ["detector", "condition"])
    table = pd.DataFrame(index=outcome.costs.index.rename("candidate"))
    table["rule"] = pd.Series({name: describe(rule) for name, rule in sweep.candidates.items()})
    table["eer"] = measured["eer"].xs("clean", level="condition")
    table = table.join(measured[cost].unstack()[sweep.conditions].add_prefix("min_dcf_"))
    table["selection_cost"] = outcome.costs[list(sweep.select_on)].mean(axis=1)
    mark = outcome.winner or table.index[0]
    if pairs := [(name, mark) for name in table.index if name != mark]:
        gaps = performance.gaps(settings, rows[rows["condition"] == sweep.select_on[0]], pairs)
        table[f"{sweep.select_on[0]}_gap"] = gaps[cost].droplevel("against")
    return table.assign(verdict=pd.Series(outcome.verdicts | {IN_EFFECT: "the rule to beat"}))


def ideas(study: Study) -> pd.DataFrame:
    """Read the table of ideas that the study names, if it does."""
    columns = ["idea", "eer", "against", "eer_against", "kept"]
    if not study.ideas:
        return pd.DataFrame()
    path = locate(study.file.parent, study.ideas)
    table = read_table(path, dict.fromkeys(columns, ()), columns)[columns]
    figures = {name: parse_scores(table[name]) for name in ("eer", "eer_against")}
    return table.assign(**figures).set_index("idea")


def ledger_reads(study: Study, clips: pd.DataFrame) -> pd.DataFrame:
    """List every read of the holdout's audio, whichever study made it."""
    found = ledger.reads(study, in_splits(clips, "holdout"))
    columns = ["time", "study", "model", "fingerprint", "holdout"]
    reads = pd.DataFrame([read.entry | {"study": read.study} for read in found], columns=columns)
    return reads.set_axis(pd.RangeIndex(1, len(reads) + 1, name="read"))


def holdout_warnings(study: Study, clips: pd.DataFrame) -> list[str]:
    """Say if the holdout has changed since it was dealt, or trains another published study."""
    holdout = in_splits(clips, "holdout")
    changes = holdout_changes(study, Roster.beside(study.fold_file), holdout)
    return changes + training_elsewhere(study, holdout)


def read_counts(reads: pd.DataFrame) -> pd.DataFrame:
    """Count the ledger's reads, in all and of a fused rule."""
    counts = {"any_model": len(reads), FUSED: int((reads["model"] == FUSED).sum())}
    return pd.Series(counts, name="reads").rename_axis("model").to_frame()
