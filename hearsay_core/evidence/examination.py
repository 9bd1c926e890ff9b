"""Run the checks on a file, which is streamed and never held whole."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Protocol

import numpy as np

from hearsay_core.audio import RATE
from hearsay_core.audio.channels import downmix, find_polarities
from hearsay_core.audio.decode import stream
from hearsay_core.audio.opening import UnreadableError
from hearsay_core.errors import HearsayError, unknown
from hearsay_core.evidence import compression, container, drift, hum
from hearsay_core.evidence.finding import Finding, unjudged


class Listener(Protocol):
    """A check on the sound itself, whose memory does not grow with what it is fed."""

    def feed(self, samples: np.ndarray) -> None: ...

    def finding(self) -> Finding: ...


LISTENERS: dict[str, Callable[[], Listener]] = {
    compression.NAME: compression.Compression,
    hum.NAME: hum.Hum,
    drift.NAME: drift.Drift,
}
CHECKS = (container.NAME, *LISTENERS)
_BLOCK = 10 * RATE


def examine(path: Path, checks: Sequence[str] = CHECKS) -> list[Finding]:
    """Look for forensic traces in one recording.

    Parameters
    ----------
    path : pathlib.Path
        An audio or video file. Its channels are mixed down to one.
    checks : sequence of str
        Any of "container", "compression", "hum" and "speaker_drift". By default, all.

    Returns
    -------
    list of Finding
        One for each check, in order. If a check fails or the file cannot be read, the finding's
        ``flagged`` is None and its sentence says why.

    Raises
    ------
    HearsayError
        If a check's name is unknown.

    Examples
    --------
    >>> (finding,) = examine(Path("no-such-call.wav"), ["hum"])
    >>> finding.flagged, finding.sentence
    (None, 'Not judged: cannot be decoded: No such file or directory.')
    """
    for name in checks:
        if name not in CHECKS:
            raise HearsayError(unknown("check", name, CHECKS))
    listeners = {name: LISTENERS[name]() for name in checks if name in LISTENERS}
    found = _listen(path, listeners) if listeners else {}
    if container.NAME in checks:
        found[container.NAME] = _attempt(container.NAME, lambda: container.inspect(path))
    return [found[name] for name in checks]


def _listen(path: Path, listeners: dict[str, Listener]) -> dict[str, Finding]:
    failed: dict[str, Finding] = {}
    try:
        for block in _mono_blocks(path):
            for name in listeners.keys() - failed.keys():
                try:
                    listeners[name].feed(block)
                except Exception as error:
                    failed[name] = _failure(name, error)
    except Exception as error:
        return {name: _failure(name, error) for name in listeners}
    return {name: failed.get(name) or _attempt(name, listeners[name].finding) for name in listeners}


def _mono_blocks(path: Path) -> Iterator[np.ndarray]:
    """Cut at fixed times, so that levels within a block do not depend on the file's format."""
    polarities = find_polarities(stream(path))
    pending = np.zeros(0, np.float32)
    for block in stream(path):
        pending = np.concatenate([pending, downmix(block, polarities)])
        while len(pending) >= 2 * _BLOCK:
            yield pending[:_BLOCK]
            pending = pending[_BLOCK:]
    yield pending


def _attempt(name: str, check: Callable[[], Finding]) -> Finding:
    try:
        return check()
    except Exception as error:
        return _failure(name, error)


def _failure(name: str, error: Exception) -> Finding:
    reason = str(error) if isinstance(error, UnreadableError) else f"the check failed ({error!r})"
    return unjudged(name, reason)
