"""How good a contender's output is. One function judges all the contenders of a row."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from .data import Data

Settings = dict[str, Any]
# From the input, the row's settings and a contender's output as one flat f64 array.
Measure = Callable[[Data, Settings, Any], float]


@dataclass(frozen=True)
class Quality:
    name: str
    measure: Measure
    # How much worse than the reference is still equal; as a share of it, if `relative`.
    tolerance: float = 0.003
    relative: bool = False
    better: Literal["higher", "lower", "neither"] = "higher"

    def equals(self, value: float, reference: float) -> bool:
        gain = value - reference
        shortfall = {"higher": -gain, "lower": gain, "neither": abs(gain)}[self.better]
        return shortfall <= self.tolerance * (abs(reference) if self.relative else 1.0)


def _r2(data: Data, _: Settings, predicted: Any) -> float:
    return float(1 - np.mean((data.y_test - predicted) ** 2) / np.var(data.y_test))


ACCURACY = Quality("accuracy", lambda data, _, predicted: float(np.mean(predicted == data.y_test)))
R2 = Quality("R²", _r2)


def objective(measure: Measure, tolerance: float = 1e-4) -> Quality:
    """A loss that the fit minimises."""
    return Quality("objective", measure, tolerance, relative=True, better="lower")


def same(name: str, tolerance: float, measure: Callable[[Any], float] = np.sum) -> Quality:
    """A figure of the output in which an exact method must match the first peer."""
    return Quality(name, lambda _, __, output: float(measure(output)), tolerance, True, "neither")


def auc(data: Data, _: Settings, scores: Any) -> float:
    from sklearn.metrics import roc_auc_score

    return float(roc_auc_score(data.y_test, scores))


AUC = Quality("AUC", auc)


def digits(truth: Callable[[Data, Settings], Any], enough: float = 15) -> Quality:
    """The fewest correct significant digits in the output, counted up to `enough`."""

    def measure(data: Data, settings: Settings, output: Any) -> float:
        expected = np.ravel(truth(data, settings))
        error = np.max(np.abs(output - expected) / np.where(expected == 0, 1, np.abs(expected)))
        return float(-np.log10(np.clip(error, 10.0**-enough, 1))) + 0.0

    return Quality("digits", measure, tolerance=1)
