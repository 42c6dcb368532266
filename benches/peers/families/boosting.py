"""Gradient boosting and isolation forest."""

from typing import Any

import numpy as np

import inputs
from harness import (
    ACCURACY,
    AUC,
    R2,
    THREADS,
    Data,
    Input,
    Job,
    Quality,
    Row,
    Settings,
    recipe,
)

LIKE_LIGHTGBM: Settings = {
    "n_estimators": 100,
    "learning_rate": 0.1,
    "max_leaves": 31,
    "max_depth": 0,
    "grow_policy": "lossguide",
    "tree_method": "hist",
    "n_jobs": THREADS,
}


@recipe
def heavy_tailed(rows: int, cols: int) -> Data:
    """A log-normal target whose largest values are hundreds of times its median."""
    random = np.random.default_rng(0)
    x = random.standard_normal((inputs.with_test(rows), cols)).astype(np.float32)
    y = np.exp(x[:, 0] + x[:, 1] * np.sin(2 * x[:, 2]) + 0.3 * random.standard_normal(len(x)))
    return inputs.split(x, y, rows)


@recipe
def risks(rows: int, cols: int, positive: float, test_rows: int) -> Data:
    """The given share of the rows, those of highest noisy risk, are positive."""
    random = np.random.default_rng(0)
    x = random.standard_normal((rows + test_rows, cols)).astype(np.float32)
    risk = x[:, 0] + x[:, 1] * x[:, 2] + np.abs(x[:, 3]) + random.logistic(size=len(x))
    return inputs.split(x, (risk > np.quantile(risk, 1 - positive)).astype(np.int32), rows)


def row(name: str, source: Input, quality: Quality) -> Row:
    def job(data: Data, classifier: Any, regressor: Any, settings: Settings, **fit: Any) -> Job:
        estimator = regressor if quality is R2 else classifier

        def predict(model: Any) -> Any:
            if quality is AUC:
                return model.predict_proba(data.x_test)[:, 1]
            return model.predict(data.x_test)

        return Job(lambda: estimator(**settings).fit(data.x, data.y, **fit), predict)

    def lightgbm(data: Data, _: Settings) -> Job:
        from lightgbm import LGBMClassifier, LGBMRegressor

        settings = {"n_jobs": THREADS, "verbose": -1}
        marks = list(data.categorical)
        return job(data, LGBMClassifier, LGBMRegressor, settings, categorical_feature=marks)

    def xgboost(data: Data, _: Settings) -> Job:
        from xgboost import XGBClassifier, XGBRegressor

        return job(data, XGBClassifier, XGBRegressor, LIKE_LIGHTGBM)

    def hessboost(data: Data, _: Settings) -> Job:
        from hessboost.sklearn import HessboostClassifier, HessboostRegressor

        return job(data, HessboostClassifier, HessboostRegressor, LIKE_LIGHTGBM)

    ours = "regressor" if quality is R2 else "chances" if quality is AUC else "classifier"
    return Row(f"boosting-{name}", source, ours, {}, quality, [lightgbm, xgboost, hessboost])


def sklearn(data: Data, _: Settings) -> Job:
    from sklearn.ensemble import IsolationForest

    def fit() -> Any:
        return IsolationForest(n_jobs=THREADS, random_state=0).fit(data.x)

    return Job(fit, lambda model: -model.score_samples(data.x_test))


ROWS = [
    row("classes", inputs.classes(800_000, 30), ACCURACY),
    row("small", risks(1_000, 20, positive=0.3, test_rows=20_000), AUC),
    row("tiny", risks(200, 10, positive=0.3, test_rows=20_000), AUC),
    row("large", inputs.ties(8_000_000, 10), ACCURACY).without("xgboost"),
    row("sparse", inputs.sparse(10_000, 5_000), AUC),
    row("f64", inputs.regression(50_000, 10, "float64"), R2),
    row("adult", inputs.adult(one_hot=False), AUC),
    row("spambase", inputs.spambase(), AUC),
    row("letter", inputs.letter(), ACCURACY),
    row("housing", inputs.housing(), R2),
    row("heavy-tailed", heavy_tailed(200_000, 10), R2),
    row("rare", risks(200_000, 10, positive=0.01, test_rows=50_000), AUC),
    row("wide", inputs.classes(10_000, 300), AUC),
    Row("isolation-large", inputs.strays(400_000, 20), "isolation", {}, AUC, [sklearn]),
    Row("isolation-small", inputs.strays(4_000, 20), "isolation", {}, AUC, [sklearn]),
]
