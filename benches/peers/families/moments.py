"""The variance of each column."""

from typing import Any

import inputs
from harness import Data, Job, Row, Settings, digits


def sklearn(data: Data, _: Settings) -> Job:
    from sklearn.preprocessing import StandardScaler

    return Job(fit=lambda: StandardScaler(with_mean=False).fit(data.x).var_)


def variances(data: Data, _: Settings) -> Any:
    x = data.x.astype("float64")
    return (x * x).mean(axis=0) - x.mean(axis=0) ** 2


ROWS = [
    Row(f"moments-{name}", source, "moments", {}, digits(variances, 6), [sklearn], predicts=False)
    for name, source in [
        ("dense", inputs.linear(100_000, 50)),
        ("sparse", inputs.sparse(20_000, 50_000)),
    ]
]
