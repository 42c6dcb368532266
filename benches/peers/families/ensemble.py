"""AdaBoost and bagging over trees; a vote and a stack of two trees and a linear model."""

from typing import Any

import inputs
from harness import ACCURACY, LINFA, R2, THREADS, Data, Input, Job, Row, Settings


def sklearn(data: Data, settings: Settings) -> Job:
    from joblib import parallel_config
    from sklearn import ensemble, tree

    task = "Classifier" if data.y.dtype.kind == "i" else "Regressor"
    member = getattr(tree, f"DecisionTree{task}")(**settings.pop("estimator"))
    # AdaBoost's members are shallow, and it has no threads.
    kind, threads = ("AdaBoost", {}) if member.max_depth else ("Bagging", {"n_jobs": THREADS})
    model = getattr(ensemble, kind + task)

    # Trees release the interpreter's lock, so threads do as well as processes, and copy nothing.
    def fit() -> Any:
        with parallel_config("threading"):
            return model(member, **settings, **threads, random_state=0).fit(data.x, data.y)

    def predict(fitted: Any) -> Any:
        with parallel_config("threading"):
            return fitted.predict(data.x_test)

    return Job(fit, predict)


def sklearn_committee(data: Data, settings: Settings) -> Job:
    from joblib import parallel_config
    from sklearn import ensemble, linear_model, tree

    classifies, stacks = data.y.dtype.kind == "i", "cv" in settings
    task = "Classifier" if classifies else "Regressor"
    linear = linear_model.LogisticRegression if classifies else linear_model.Ridge
    trees = [getattr(tree, f"DecisionTree{task}")(max_depth=d) for d in settings["depths"]]
    members = [(str(at), member) for at, member in enumerate([*trees, linear()])]
    own = {"final_estimator": linear(), "cv": settings["cv"]} if stacks else {}
    own |= {"voting": "soft"} if classifies and not stacks else {}
    model = getattr(ensemble, ("Stacking" if stacks else "Voting") + task)

    def fit() -> Any:
        with parallel_config("threading"):
            return model(members, **own, n_jobs=THREADS).fit(data.x, data.y)

    return Job(fit, lambda fitted: fitted.predict(data.x_test))


def committee(name: str, source: Input, regression: bool = False, **settings: object) -> Row:
    job, quality = ("committee-regressor", R2) if regression else ("committee", ACCURACY)
    settings["depths"] = [4, 10]
    return Row(name, source, job, settings, quality, {"sklearn": sklearn_committee})


def row(name: str, source: Input, regression: bool = False, **settings: object) -> Row:
    kind = name.split("-")[0]
    member = {"max_depth": 3 if regression else 1} if kind == "adaboost" else {}
    job, quality = (f"{kind}-regressor", R2) if regression else (kind, ACCURACY)
    return Row(name, source, job, {"estimator": member, **settings}, quality, [sklearn])


ROWS = [
    row("adaboost-small", inputs.classes(1_000, 20)),
    row("adaboost-tiny", inputs.classes(200, 10, dtype="float64")).against(LINFA),
    row("adaboost-spambase", inputs.spambase("float64")).against(LINFA),
    row("adaboost-ties", inputs.ties(1_000_000, 6)),
    row("adaboost-classes", inputs.classes(100_000, 30)),
    row("adaboost-adult", inputs.adult()),
    row("adaboost-letter", inputs.letter()),
    row("adaboost-regression", inputs.regression(50_000, 10), regression=True),
    row("adaboost-housing", inputs.housing(), regression=True),
    row("bagging-small", inputs.classes(1_000, 20)),
    row("bagging-classes", inputs.classes(50_000, 30)),
    row("bagging-adult", inputs.adult()),
    row("bagging-letter", inputs.letter(), n_estimators=50),
    row("bagging-patches", inputs.spambase(), n_estimators=50, max_samples=0.5, max_features=0.5),
    row("bagging-housing", inputs.housing(), regression=True, n_estimators=50),
    row("bagging-f64", inputs.spambase("float64")).against(LINFA),
    row("bagging-wide", inputs.classes(1_000, 2_000)),
    row("bagging-sparse", inputs.sparse(2_000, 10_000, 10)),
    committee("voting-spambase", inputs.spambase()),
    committee("voting-housing", inputs.housing(), regression=True),
    committee("stacking-spambase", inputs.spambase(), cv=5),
    committee("stacking-housing", inputs.housing(), regression=True, cv=5),
]
