"""Nearest neighbours. Building and querying are timed together, since peers split them freely."""

import importlib
from typing import Any

import numpy as np

import inputs
from harness import (
    ACCURACY,
    THREADS,
    Data,
    Input,
    Job,
    Peer,
    Quality,
    Row,
    Settings,
    fit_predict,
    recipe,
)

K = 5


def searcher(module: str, **own: Any) -> Peer:
    def make(data: Data, settings: Settings) -> Job:
        model = importlib.import_module(module).NearestNeighbors
        search = model(n_neighbors=K, n_jobs=THREADS, **own, **settings)
        return Job(lambda: search.fit(data.x).kneighbors(data.x_test)[1])

    return make


def aocl(data: Data, _: Settings) -> Job:
    from aoclda.neighbors import nearest_neighbors

    def search() -> Any:
        model = nearest_neighbors(n_neighbors=K, algorithm="auto")
        model.fit(data.x)
        return model.kneighbors(data.x_test)[1]

    return Job(search)


def faiss(data: Data, _: Settings) -> Job:
    from faiss import knn

    return Job(lambda: knn(data.x_test, data.x, K)[1])


def pykdtree(data: Data, _: Settings) -> Job:
    from pykdtree.kdtree import KDTree

    return Job(lambda: KDTree(data.x).query(data.x_test, K)[1])


def classifier(module: str) -> Peer:
    def make(data: Data, settings: Settings) -> Job:
        model = importlib.import_module(module).KNeighborsClassifier
        return fit_predict(lambda: model(n_jobs=THREADS, **settings), data)

    return make


def mean_distance(data: Data, settings: Settings, output: Any) -> float:
    """Of the rows that were returned, measured afresh."""
    from sklearn.metrics.pairwise import PAIRED_DISTANCES

    paired = PAIRED_DISTANCES[settings.get("metric", "euclidean")]
    found, queries = output.astype(int).reshape(-1, K), data.x_test.astype(float)
    return float(np.mean([paired(queries, data.x[rows].astype(float)) for rows in found.T]))


@recipe
def noise(rows: int, cols: int, queries: int, dtype: str) -> Data:
    """Independent Gaussian columns, in which no pruning can work."""
    x = np.random.default_rng(0).standard_normal((rows + queries, cols)).astype(dtype)
    return inputs.split(x, np.zeros(len(x), np.int32), rows)


SKLEARN = {"sklearn": searcher("sklearn.neighbors")}
ONEDAL = SKLEARN | {"onedal": searcher("sklearnex.neighbors")}
SCANS = ONEDAL | {"aocl": aocl, "faiss": faiss}
TREES = ONEDAL | {"aocl": aocl, "pykdtree": pykdtree}
EXACT = Quality("mean distance", mean_distance, 1e-6, relative=True, lower_is_better=True)
CLASSIFIERS = {
    "sklearn": classifier("sklearn.neighbors"),
    "onedal": classifier("sklearnex.neighbors"),
}


def search(name: str, source: Input, peers: dict[str, Peer], **settings: str) -> Row:
    return Row(f"knn-{name}", source, "search", settings, EXACT, peers, predicts=False)


ROWS = [
    search("fashion", inputs.fashion(60_000, 2_000), SCANS),
    search("blobs", inputs.blobs(800_000, 3), TREES),
    search("blobs-8", inputs.blobs(60_000, 8), TREES),
    search("noise", noise(50_000, 100, 5_000, "float32"), SCANS),
    search("manhattan", noise(20_000, 40, 2_000, "float64"), ONEDAL, metric="manhattan"),
    search("sparse", inputs.sparse(10_000, 50_000), SKLEARN, metric="cosine"),
    Row("knn-letter", inputs.letter(), "classifier", {}, ACCURACY, CLASSIFIERS),
    Row(
        "knn-fashion-classes",
        inputs.fashion(60_000, 2_000),
        "classifier",
        {},
        ACCURACY,
        CLASSIFIERS,
    ),
]
