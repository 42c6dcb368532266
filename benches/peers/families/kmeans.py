"""K-means and the silhouette. Each peer seeds in its default way, and iterates on all the rows."""

from importlib import import_module
from typing import Any

import numpy as np

import inputs
from harness import RUST, THREADS, Data, Input, Job, Peer, Quality, Row, Settings, objective, recipe

ONE_START: Settings = {"n_init": 1, "max_iter": 50, "tol": 0.0}


@recipe
def unstructured(rows: int, cols: int) -> Data:
    """One Gaussian cloud, on which bounds prune least."""
    x = np.random.default_rng(0).standard_normal((inputs.with_test(rows), cols), dtype=np.float32)
    return inputs.split(x, np.zeros(len(x), dtype=np.int32), rows)


def inertia(data: Data, settings: Settings, output: Any) -> float:
    centres = output.reshape(settings["n_clusters"], -1)
    total = 0.0
    for start in range(0, data.x.shape[0], 10_000):
        x = data.x[start : start + 10_000].astype(np.float64)
        norms = x.power(2).sum() if hasattr(x, "power") else np.square(x).sum()
        total += norms + (np.square(centres).sum(axis=1) - 2 * (x @ centres.T)).min(axis=1).sum()
    return float(total)


def from_module(module: str) -> Peer:
    def peer(data: Data, settings: Settings) -> Job:
        kind = "MiniBatchKMeans" if "batch_size" in settings else "KMeans"
        estimator = getattr(import_module(module), kind)
        return Job(
            lambda: estimator(**settings, random_state=0).fit(data.x),
            lambda model: model.predict(data.x_test),
            lambda model: model.cluster_centers_,
        )

    return peer


def aocl(data: Data, settings: Settings) -> Job:
    from aoclda.clustering import kmeans

    def fit() -> Any:
        model = kmeans(**{"n_init": 1, **settings}, seed=0)
        model.fit(data.x)
        return model

    return Job(fit, lambda model: model.predict(data.x_test), lambda model: model.cluster_centres)


def faiss(data: Data, settings: Settings) -> Job:
    from faiss import Kmeans

    x, x_test = (np.ascontiguousarray(part, np.float32) for part in (data.x, data.x_test))

    def fit() -> Any:
        rounds = settings.get("max_iter", 25)
        model = Kmeans(
            x.shape[1], settings["n_clusters"], niter=rounds, max_points_per_centroid=len(x)
        )
        model.train(x)
        return model

    return Job(fit, lambda model: model.index.search(x_test, 1), lambda model: model.centroids)


def superkmeans(data: Data, settings: Settings) -> Job:
    from superkmeans import SuperKMeans

    x, x_test = (np.ascontiguousarray(part, np.float32) for part in (data.x, data.x_test))

    def fit() -> Any:
        model = SuperKMeans(
            settings["n_clusters"],
            x.shape[1],
            hierarchical=False,
            iters=settings.get("max_iter", 10),
            sampling_fraction=1.0,
            max_points_per_cluster=len(x),
            n_threads=THREADS,
            early_termination="tol" not in settings,
        )
        return model, model.train(x)

    return Job(fit, lambda fitted: fitted[0].assign(x_test, fitted[1]), lambda fitted: fitted[1])


def row(name: str, source: Input, k: int, settings: Settings, n_peers: int = 5) -> Row:
    peers = {
        "sklearn": from_module("sklearn.cluster"),
        "onedal": from_module("sklearnex.cluster"),
        "aocl": aocl,
        "faiss": faiss,
        "superkmeans": superkmeans,
    }
    able = dict(list(peers.items())[:n_peers])
    settings = {"n_clusters": k, **settings}
    return Row(f"kmeans-{name}", source, "kmeans", settings, objective(inertia, 0.01), able)


def sklearn(data: Data, _: Settings) -> Job:
    from sklearn.metrics import silhouette_score

    return Job(lambda: silhouette_score(data.x, data.y))


SILHOUETTE = Quality("silhouette", lambda _data, _settings, score: float(score[0]), 1e-6)

ROWS = [
    row("fashion", inputs.fashion(), 100, ONE_START),
    row("blobs", inputs.blobs(800_000, 8, 100, "float32"), 64, ONE_START),
    row("unstructured", unstructured(200_000, 16), 50, ONE_START),
    row("unstructured-wide", unstructured(50_000, 100), 30, ONE_START),
    row("letter", inputs.letter(), 26, {}),
    row("small", inputs.blobs(1_000, 4, 5), 5, {}),
    row("tiny", inputs.blobs(200, 4, 5), 5, {}).against(RUST),
    row("housing", inputs.housing("float64"), 10, {}).against(RUST),
    row("large", inputs.blobs(8_000_000, 4, 16, "float32"), 16, ONE_START | {"max_iter": 20}, 4),
    row("ties", inputs.ties(200_000, 12), 20, ONE_START),
    row("many-clusters", unstructured(50_000, 16), 1000, ONE_START | {"max_iter": 20}),
    row("sparse", inputs.sparse(10_000, 30_000, 10), 10, ONE_START, n_peers=2),
    row(
        "mini-batch", inputs.blobs(800_000, 8, 100, "float32"), 64, {"batch_size": 1024}, n_peers=1
    ),
    Row("silhouette", inputs.blobs(10_000, 10), "silhouette", {}, SILHOUETTE, [sklearn], False),
]
