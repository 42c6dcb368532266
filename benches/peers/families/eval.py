"""Metrics."""

from typing import Any

import numpy as np

from harness import Data, Job, Row, Settings, digits, recipe


@recipe
def scores(rows: int, positive: float = 0.3, decimals: int = 15) -> Data:
    random = np.random.default_rng(0)
    y = (random.random(rows) < positive).astype(np.int32)
    probabilities = 1 / (1 + np.exp(-y - random.standard_normal(rows)))
    return Data(y=y, extra={"scores": probabilities.round(decimals)})


def sklearn(data: Data, _: Settings) -> Job:
    from sklearn.metrics import roc_auc_score

    return Job(lambda: roc_auc_score(data.y, data.extra["scores"]))


def pairs_in_order(data: Data, _: Settings) -> Any:
    negatives, positives = (np.sort(data.extra["scores"][data.y == side]) for side in [0, 1])
    below = negatives.searchsorted(positives, "left") + negatives.searchsorted(positives, "right")
    return below.mean() / 2 / len(negatives)


ROWS = [
    Row(f"auc-{name}", source, "auc", {}, digits(pairs_in_order, 10), [sklearn], predicts=False)
    for name, source in [
        ("large", scores(10_000_000)),
        ("ties", scores(1_000_000, positive=0.01, decimals=2)),
        ("small", scores(2_000)),
    ]
]
