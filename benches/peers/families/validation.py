"""Cross-validation and search. Both sides use the same five folds, and give their best mean."""

from functools import partial
from typing import Any

import numpy as np

import inputs
from harness import THREADS, Data, Input, Job, Quality, Row, Settings

SCORE = Quality("mean score", lambda _data, _settings, output: float(output[0]))


def sklearn(backend: str, data: Data, settings: Settings) -> Job:
    from joblib import parallel_config
    from sklearn import ensemble, linear_model, svm, tree
    from sklearn import model_selection as selection
    from sklearn.experimental import enable_halving_search_cv  # noqa: F401

    model = {
        "forest": ensemble.RandomForestClassifier(random_state=0),
        "tree": tree.DecisionTreeClassifier(random_state=0),
        "logistic": linear_model.LogisticRegression(max_iter=1000),
        "ridge": linear_model.Ridge(),
        "svm": svm.SVC(),
    }[settings["model"]]
    how = {"cv": selection.PredefinedSplit(np.arange(len(data.y)) % 5), "n_jobs": THREADS}
    grid = {"C" if key == "c" else key: values for key, values in settings.get("grid", {}).items()}
    search = selection.GridSearchCV
    if settings.get("halving"):
        search = partial(selection.HalvingGridSearchCV, random_state=0)

    def fit() -> Any:
        with parallel_config(backend):
            if grid:
                return search(model, grid, refit=False, **how).fit(data.x, data.y).best_score_
            return selection.cross_val_score(model, data.x, data.y, **how).mean()

    return Job(fit)


# Worker processes are what n_jobs gives by default. Their memory is not counted.
PEERS = {"sklearn": partial(sklearn, "loky"), "sklearn-threads": partial(sklearn, "threading")}


def row(name: str, source: Input, **settings: object) -> Row:
    settings = {"model": name.split("-")[1], **settings}
    return Row(name, source, "validate", settings, SCORE, PEERS, predicts=False)


TREES = {"max_depth": [4, 6, 8, 10, 12, 16], "min_samples_leaf": [1, 5, 20, 50]}
ROWS = [
    row("cv-forest-letter", inputs.letter()),
    row("cv-logistic-tall", inputs.linear(200_000, 50, binary=True)),
    row("cv-ridge-tall", inputs.linear(200_000, 50)),
    row("cv-tree-small", inputs.classes(500, 10)),
    row("search-svm-spambase", inputs.spambase(), grid={"c": [1, 10, 100], "gamma": [0.003, 0.03]}),
    row("search-ridge-small", inputs.linear(2_000, 20), grid={"alpha": [0.1, 1, 10, 100, 1000]}),
    row("search-tree-adult", inputs.adult(), grid=TREES),
    row("halving-tree-adult", inputs.adult(), grid=TREES, halving=True),
]
