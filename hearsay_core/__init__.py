"""HEARSAY: validate synthetic-speech detectors, and score recordings with one."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hearsay_core.scoring.run import score

__all__ = ["score"]


def __getattr__(name: str) -> Any:
    """Import `score` when it is first used, so that ``hearsay --help`` stays instant."""
    if name != "score":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from hearsay_core.scoring.run import score

    return score
