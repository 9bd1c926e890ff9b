"""Features are cached by version, so their values must not move while the version stays."""

import importlib
import json

import feature_pins
import pytest

from hearsay_core.features import Feature, int8
from hearsay_core.settings import kinds

PINS = json.loads(feature_pins.FILE.read_text())
STORE = "run 'python -m tests.feature_pins'"


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    return feature_pins.cases(tmp_path_factory.mktemp("pins"))


@pytest.mark.parametrize("name", PINS)
def test_values_stay_while_the_version_does(cases, name, tmp_path, monkeypatch):
    monkeypatch.setattr(int8, "folder", lambda: tmp_path)
    case, pin = cases[name], PINS[name]
    assert case.versions == pin["versions"], f"{name} was pinned at another version: {STORE}."
    expected = pytest.approx(pin["values"], rel=case.tolerance, abs=case.tolerance)
    assert case.measure() == expected, (
        f"The values of {name} moved. If that is meant, raise the version (one of "
        f"{case.versions}), so that cached values are computed again, and {STORE}."
    )


def test_every_family_architecture_and_vocoder_is_pinned(cases):
    assert cases.keys() == PINS.keys(), f"To pin what is new, {STORE}."


def test_every_kind_of_feature_is_pinned(cases):
    defined = set()
    for module in kinds("hearsay_core.features"):
        for value in vars(importlib.import_module(f"hearsay_core.features.{module}")).values():
            is_feature = isinstance(value, type) and issubclass(value, Feature)
            if is_feature and not value.__abstractmethods__:
                defined.add(value)
    pinned = {case.kind for case in cases.values() if case.kind}
    assert defined == pinned, "Give each kind of feature a case in tests/feature_pins.py."
