"""Boosted trees: grown by LightGBM, stored in its text format, and walked by NumPy."""

import json
import os
import subprocess
import sys
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import numpy as np

from hearsay_core.errors import HearsayError

GROWS_APART = sys.platform == "darwin"
"""LightGBM's wheel for macOS brings no OpenMP, and crashes beside the one that PyTorch brings."""
_DEFAULTS_LEFT, _KNOWS_NAN = 2, 8
"""Bits of a split's ``decision_type``, from LightGBM's tree.h."""


def grow(inputs: np.ndarray, is_fake: Any, weights: Any, parameters: dict[str, Any]) -> str:
    """Fit trees, and return them as text."""
    if not GROWS_APART:
        return _grow(inputs, is_fake, weights, parameters)
    with TemporaryDirectory() as folder:
        for name, array in {"inputs": inputs, "is_fake": is_fake, "weights": weights}.items():
            np.save(Path(folder, name), np.asarray(array))
        # Where Homebrew has no libomp, the one in scikit-learn's wheel serves.
        spec = find_spec("sklearn")
        libraries = Path(spec.origin if spec and spec.origin else "sklearn").with_name(".dylibs")
        environment = os.environ | {"DYLD_FALLBACK_LIBRARY_PATH": f"{libraries}:/usr/lib"}
        command = [sys.executable, "-m", __name__, folder, json.dumps(parameters)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        if done.returncode:
            raise HearsayError(f"LightGBM failed to grow the trees: {done.stderr[-1000:]}")
        return Path(folder, "trees").read_text(encoding="utf-8")


def predict(text: bytes, inputs: np.ndarray) -> np.ndarray:
    """Return each row's log odds, as LightGBM's own ``predict`` gives them."""
    nodes = _parse(text)
    rows = np.arange(len(inputs))[:, None]
    at = np.tile(nodes.roots, (len(inputs), 1))
    while not nodes.is_leaf[at].all():
        values = inputs[rows, nodes.column[at]]
        goes_left = np.where(np.isnan(values), nodes.nan_goes_left[at], values <= nodes.value[at])
        at = np.where(goes_left, nodes.left[at], nodes.right[at])
    return nodes.value[at].cumsum(axis=1)[:, -1]  # Added in LightGBM's order, to round as it does.


class _Nodes(NamedTuple):
    """All trees' splits and leaves. Both of a leaf's children are itself."""

    roots: np.ndarray
    is_leaf: np.ndarray
    column: np.ndarray
    value: np.ndarray
    """A split's threshold, or a leaf's output."""
    nan_goes_left: np.ndarray
    left: np.ndarray
    right: np.ndarray


@lru_cache(maxsize=4)
def _parse(text: bytes) -> _Nodes:
    roots: list[int] = []
    nodes: list[tuple[bool, int, float, bool, int, int]] = []
    for block in text.decode().partition("end of trees")[0].split("\nTree=")[1:]:
        lines = (line.partition("=") for line in block.splitlines())
        tree = {name: cells.split() for name, _, cells in lines}
        names = "split_feature", "threshold", "decision_type", "left_child", "right_child"
        roots.append(root := len(nodes))
        first_leaf = root + len(tree["threshold"])
        for column, threshold, kind, *children in zip(*map(tree.__getitem__, names), strict=True):
            # Where no NaN was met in training, one counts as 0.
            nan_left = (
                int(kind) & _DEFAULTS_LEFT if int(kind) & _KNOWS_NAN else float(threshold) >= 0
            )
            left, right = (root + n if n >= 0 else first_leaf + ~n for n in map(int, children))
            nodes.append((False, int(column), float(threshold), bool(nan_left), left, right))
        for place, output in enumerate(tree["leaf_value"], first_leaf):
            nodes.append((True, 0, float(output), False, place, place))
    return _Nodes(np.array(roots), *map(np.array, zip(*nodes, strict=True)))


def _grow(inputs: np.ndarray, is_fake: Any, weights: Any, parameters: dict[str, Any]) -> str:
    import lightgbm

    data = lightgbm.Dataset(inputs, is_fake, weight=weights)
    return str(lightgbm.train(parameters, data).model_to_string())


if __name__ == "__main__":
    _folder = Path(sys.argv[1])
    _inputs = np.load(_folder / "inputs.npy", mmap_mode="r")
    _labels = [np.load(_folder / f"{name}.npy") for name in ("is_fake", "weights")]
    _text = _grow(_inputs, _labels[0], _labels[1], json.loads(sys.argv[2]))
    (_folder / "trees").write_text(_text, encoding="utf-8")
