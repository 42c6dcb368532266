"""Scalers, imputers, encoders and polynomial features. Predicting is the transform."""

from dataclasses import replace
from typing import Any

import numpy as np

import inputs
from harness import LINFA, RUST, Data, Input, Job, Row, Settings, recipe, same

SIZE = same("sum of sizes", 1e-5, lambda output: np.nansum(np.abs(output)))


@recipe
def gaps(rows: int, cols: int) -> Data:
    """Gaussian columns with a tenth of the values missing."""
    random = np.random.default_rng(0)
    x = random.standard_normal((inputs.with_test(rows), cols))
    x[random.random(x.shape) < 0.1] = np.nan
    return inputs.split(x, np.zeros(len(x)), rows)


@recipe
def categories(rows: int, cols: int, levels: int) -> Data:
    x = np.random.default_rng(0).integers(levels, size=(inputs.with_test(rows), cols))
    data = inputs.split(x.astype(float), np.zeros(len(x)), rows)
    return replace(data, categorical=list(range(cols)))


def row(name: str, source: Input, **settings: object) -> Row:
    job = name.rsplit("-", 1)[0]

    def sklearn(data: Data, own: Settings) -> Job:
        from sklearn import impute, preprocessing

        def fit() -> Any:
            return {
                "standardise": preprocessing.StandardScaler,
                "min-max": preprocessing.MinMaxScaler,
                "robust": preprocessing.RobustScaler,
                "impute": impute.SimpleImputer,
                "one-hot": lambda: preprocessing.OneHotEncoder(sparse_output=False),
                "ordinal": preprocessing.OrdinalEncoder,
                "polynomial": preprocessing.PolynomialFeatures,
            }[job](**own).fit(data.x)

        return Job(fit, lambda model: model.transform(data.x_test))

    return Row(name, source, job, settings, SIZE, [sklearn])


SMALL, TALL = inputs.linear(200, 10), inputs.linear(200_000, 50)
SINGLE = inputs.linear(200_000, 60, dtype="float32")

ROWS = [
    row("standardise-tall", TALL).against(RUST),
    row("standardise-small", SMALL).against(RUST),
    row("standardise-large", inputs.linear(4_000_000, 20)),
    row("standardise-wide", inputs.linear(500, 10_000)),
    row("standardise-f32", SINGLE),
    row("min-max-tall", TALL).against(LINFA),
    row("min-max-f32", SINGLE),
    row("robust-tall", TALL),
    row("robust-ties", inputs.ties(200_000, 12)),
    row("impute-mean", gaps(200_000, 30), strategy="mean"),
    row("impute-median", gaps(200_000, 30), strategy="median"),
    row("one-hot-tall", categories(200_000, 10, 10)),
    row("one-hot-small", categories(200, 5, 3)),
    row("ordinal-tall", categories(200_000, 10, 200)),
    row("polynomial-tall", inputs.linear(200_000, 15), degree=2),
    row("polynomial-housing", inputs.housing(), degree=3),
]
