"""Decision trees, random forests and extra trees."""

import importlib
from collections.abc import Callable
from typing import Any

import inputs
from families._newsgroups import newsgroups
from harness import (
    ACCURACY,
    R2,
    RUST,
    SMARTCORE,
    THREADS,
    Data,
    Input,
    Job,
    Peer,
    Row,
    Settings,
    fit_predict,
)

ESTIMATORS = {
    "tree": "DecisionTreeClassifier",
    "tree-regressor": "DecisionTreeRegressor",
    "forest": "RandomForestClassifier",
    "forest-regressor": "RandomForestRegressor",
    "extra-trees": "ExtraTreesClassifier",
    "extra-trees-regressor": "ExtraTreesRegressor",
}


def from_module(module: str, job: str) -> Peer:
    def peer(data: Data, settings: Settings) -> Job:
        estimator = getattr(importlib.import_module(module), ESTIMATORS[job])
        threads = {} if job.startswith("tree") else {"n_jobs": THREADS}
        return fit_predict(lambda: estimator(**settings, **threads, random_state=0), data)

    return peer


def aocl_job(make: Callable[[], Any], data: Data) -> Job:
    def fit() -> Any:
        model = make()
        model.fit(data.x, data.y)
        return model

    return Job(fit, lambda model: model.predict(data.x_test))


def aocl_tree(data: Data, _: Settings) -> Job:
    from aoclda.decision_tree import decision_tree

    return aocl_job(lambda: decision_tree(seed=0), data)


def aocl_forest(data: Data, settings: Settings) -> Job:
    from aoclda.decision_forest import decision_forest

    trees = settings["n_estimators"]
    return aocl_job(lambda: decision_forest(n_trees=trees, seed=0, histogram=True), data)


def row(name: str, source: Input, job: str, n_estimators: int = 100, dense: bool = True) -> Row:
    single = job.startswith("tree")
    peers = {"sklearn": from_module("sklearn.tree" if single else "sklearn.ensemble", job)}
    if dense and not single:
        peers["onedal"] = from_module("sklearnex.ensemble", job)
    if dense and job in ("tree", "forest"):
        peers["aocl"] = aocl_tree if single else aocl_forest
    settings = {} if single else {"n_estimators": n_estimators}
    return Row(name, source, job, settings, R2 if "regressor" in job else ACCURACY, peers)


ROWS = [
    row("tree-classes", inputs.classes(200_000, 30), "tree"),
    row("tree-regression", inputs.regression(100_000, 20), "tree-regressor"),
    row("tree-small", inputs.classes(200, 10, dtype="float64"), "tree").against(RUST),
    row("tree-letter", inputs.letter("float64"), "tree").against(RUST),
    row("tree-housing", inputs.housing("float64"), "tree-regressor").against(SMARTCORE),
    row("tree-ties", inputs.ties(200_000, 12), "tree"),
    row("tree-wide", inputs.classes(1_000, 5_000), "tree"),
    row("tree-sparse", inputs.sparse(5_000, 20_000, 10), "tree", dense=False),
    row("forest-classes", inputs.classes(100_000, 30), "forest"),
    row("forest-large", inputs.classes(1_000_000, 30), "forest", 10).without("sklearn"),
    row("forest-ties", inputs.ties(50_000, 12), "forest"),
    row("forest-many-classes", inputs.blobs(10_000, 10, 200, "float32"), "forest", 50),
    row("forest-categorical", inputs.adult(one_hot=False), "forest"),
    row("forest-f64", inputs.spambase("float64"), "forest").against(RUST),
    row("forest-letter", inputs.letter(), "forest"),
    row("forest-spambase", inputs.spambase(), "forest"),
    row("forest-adult", inputs.adult(), "forest"),
    row("forest-small", inputs.classes(200, 20), "forest"),
    row("forest-wide", inputs.fashion(10_000, 10_000), "forest"),
    row("forest-sparse", inputs.sparse(5_000, 20_000, 10), "forest", 50, dense=False),
    row("forest-newsgroups", newsgroups(), "forest", 20, dense=False),
    row("forest-housing", inputs.housing(), "forest-regressor"),
    row("forest-regression", inputs.regression(50_000, 20), "forest-regressor", 20),
    row("extra-trees-classes", inputs.classes(50_000, 30), "extra-trees"),
    row(
        "extra-trees-small", inputs.regression(200, 10, "float64"), "extra-trees-regressor"
    ).against(SMARTCORE),
    row("extra-trees-housing", inputs.housing(), "extra-trees-regressor"),
]
