"""Nearest neighbours. Building and querying are timed together, since peers split them freely."""

import importlib
from typing import Any

import numpy as np

import inputs
from harness import (
    ACCURACY,
    AUC,
    LINFA,
    R2,
    SMARTCORE,
    THREADS,
    Data,
    Input,
    Job,
    Peer,
    Quality,
    Row,
    Settings,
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


def predictor(module: str, kind: str) -> Peer:
    def make(data: Data, _: Settings) -> Job:
        model = getattr(importlib.import_module(module), f"KNeighbors{kind.title()}")
        return Job(lambda: model(n_jobs=THREADS).fit(data.x, data.y).predict(data.x_test))

    return make


def factor(module: str) -> Peer:
    def make(data: Data, _: Settings) -> Job:
        model = importlib.import_module(module).LocalOutlierFactor
        return Job(
            lambda: model(novelty=True, n_jobs=THREADS).fit(data.x),
            lambda fitted: -fitted.score_samples(data.x_test),
        )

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
EXACT = Quality("mean distance", mean_distance, 1e-6, relative=True, better="lower")
MODULES = {"sklearn": "sklearn.neighbors", "onedal": "sklearnex.neighbors"}


def search(name: str, source: Input, peers: dict[str, Peer], **settings: str) -> Row:
    return Row(f"knn-{name}", source, "search", settings, EXACT, peers, predicts=False)


def vote(name: str, source: Input, kind: str = "classifier") -> Row:
    peers = {peer: predictor(module, kind) for peer, module in MODULES.items()}
    quality = R2 if kind == "regressor" else ACCURACY
    return Row(f"knn-{name}", source, kind, {}, quality, peers, predicts=False)


def lof(name: str, source: Input) -> Row:
    peers = {peer: factor(module) for peer, module in MODULES.items()}
    return Row(f"lof-{name}", source, "lof", {}, AUC, peers)


ROWS = [
    search("fashion", inputs.fashion(60_000, 2_000), SCANS),
    search("blobs", inputs.blobs(800_000, 3), TREES),
    search("blobs-8", inputs.blobs(60_000, 8), TREES),
    search("noise", noise(50_000, 100, 5_000, "float32"), SCANS),
    search("manhattan", noise(20_000, 40, 2_000, "float64"), ONEDAL, metric="manhattan"),
    search("sparse", inputs.sparse(10_000, 50_000), SKLEARN, metric="cosine"),
    search("small", inputs.blobs(200, 4, 5), TREES | LINFA),
    search("housing", inputs.housing("float64"), TREES | LINFA),
    search("large", inputs.blobs(8_000_000, 3), {"pykdtree": pykdtree}),
    search("ties", inputs.ties(30_000, 6, "float64"), TREES),
    vote("letter", inputs.letter()),
    vote("spambase", inputs.spambase("float64")).against(SMARTCORE),
    vote("fashion-classes", inputs.fashion(60_000, 2_000)),
    vote("regressor", inputs.housing(), "regressor"),
    lof("low", inputs.strays(50_000, 4)),
    lof("high", inputs.strays(20_000, 40)),
]
