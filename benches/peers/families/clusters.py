"""DBSCAN, HDBSCAN and the linkages."""

from typing import Any

import numpy as np

import inputs
from harness import RUST, THREADS, Data, Input, Job, Peer, Row, Settings, objective, recipe, same


@recipe
def gaussian(rows: int, cols: int) -> Data:
    """One Gaussian cloud, with no groups for a search to tell apart."""
    return Data(np.random.default_rng(0).standard_normal((rows, cols)))


def sklearn(data: Data, settings: Settings) -> Job:
    from sklearn.cluster import DBSCAN

    return Job(lambda: DBSCAN(**settings, n_jobs=THREADS).fit(data.x).labels_)


def onedal(data: Data, settings: Settings) -> Job:
    from sklearnex.cluster import DBSCAN

    return Job(lambda: DBSCAN(**settings, n_jobs=THREADS).fit(data.x).labels_)


def aoclda(algorithm: str) -> Peer:
    def peer(data: Data, settings: Settings) -> Job:
        from aoclda.clustering import DBSCAN

        def fit() -> Any:
            model = DBSCAN(**settings, algorithm=algorithm)
            model.fit(data.x)
            return model.labels

        return Job(fit)

    return peer


def dbscan(data: Data, settings: Settings) -> Job:
    from dbscan import DBSCAN

    x = np.ascontiguousarray(data.x, float)
    return Job(lambda: DBSCAN(x, **settings)[0])


def fastcluster(data: Data, settings: Settings) -> Job:
    from fastcluster import linkage_vector

    x = np.ascontiguousarray(data.x, float)
    return Job(lambda: linkage_vector(x, settings["linkage"])[:, 2])


def fastcluster_pairs(data: Data, settings: Settings) -> Job:
    from fastcluster import linkage

    x = np.ascontiguousarray(data.x, float)
    return Job(lambda: linkage(x, settings["linkage"])[:, 2])


def quitefastmst(data: Data, settings: Settings) -> Job:
    """Only the spanning tree: it makes no dendrogram and selects no clusters."""
    from quitefastmst import mst_euclid

    x = np.ascontiguousarray(data.x, float)
    return Job(lambda: mst_euclid(x, settings.get("min_samples", 1) - 1)[0])


def sklearn_cut(data: Data, settings: Settings) -> Job:
    from sklearn.cluster import AgglomerativeClustering

    return Job(lambda: AgglomerativeClustering(**settings).fit(data.x).labels_)


def sklearn_bisecting(data: Data, settings: Settings) -> Job:
    """Only the clusters: it makes no dendrogram below them."""
    from sklearn.cluster import BisectingKMeans

    return Job(lambda: BisectingKMeans(**settings, random_state=0).fit(data.x).labels_)


def spread(data: Data, _: Settings, labels: Any) -> float:
    groups = (data.x[labels == label] for label in np.unique(labels))
    return float(sum(len(group) * group.var(axis=0).sum() for group in groups))


# The noise rows and the clusters are fixed by the definition, and are compared in one figure.
NOISE = same("noise+groups", 0, lambda found: (found < 0).sum() + found.max() + 1)
HEIGHTS = same("height sum", 1e-9)
SPREAD = objective(spread, 0.01)

TREES: dict[str, Peer] = {"aoclda": aoclda("kd_tree"), "dbscan": dbscan}
SCANS: dict[str, Peer] = {"aoclda-brute": aoclda("brute"), "onedal": onedal}


def density(name: str, source: Input, eps: float, least: int, peers: dict[str, Peer]) -> Row:
    settings, peers = {"eps": eps, "min_samples": least}, {"sklearn": sklearn, **peers}
    return Row(f"dbscan-{name}", source, "dbscan", settings, NOISE, peers, predicts=False)


TABLES = {
    "blobs": inputs.blobs(20_000, 10),
    "gaussian": gaussian(20_000, 10),
    "housing": inputs.housing("float64"),
}
LINKAGES: dict[str, dict[str, Peer]] = {
    "ward": {"fastcluster": fastcluster},
    "average": {"fastcluster": fastcluster_pairs},
    "single": {"quitefastmst": quitefastmst},
}


def linkage(how: str, name: str, source: Input, peers: dict[str, Peer]) -> Row:
    return Row(f"linkage-{how}-{name}", source, "linkage", {"linkage": how}, HEIGHTS, peers, False)


def hdbscan(name: str, source: Input) -> Row:
    settings = {"min_samples": 5}
    return Row(f"hdbscan-{name}", source, "hdbscan", settings, HEIGHTS, [quitefastmst], False)


ROWS = [
    density("blobs-2d", inputs.blobs(800_000, 2), 0.05, 10, TREES),
    density("blobs-10d", inputs.blobs(50_000, 10), 4.0, 20, TREES | SCANS),
    density("gaussian", TABLES["gaussian"], 2.0, 20, TREES | SCANS),
    density("housing", TABLES["housing"], 0.5, 16, TREES | SCANS | RUST),
    density("small", inputs.blobs(200, 4, 5), 3.0, 5, TREES | SCANS | RUST),
    density("large", inputs.blobs(8_000_000, 2), 0.015, 10, {"dbscan": dbscan}).without("sklearn"),
    density("ties", inputs.ties(30_000, 6, "float64"), 1.1, 15, TREES | SCANS),
    density("fashion", inputs.fashion(10_000), 4.5, 10, SCANS),
    *(
        linkage(how, name, source, peers)
        for how, peers in LINKAGES.items()
        for name, source in TABLES.items()
    ),
    linkage("ward", "fashion", inputs.fashion(3_000), {"fastcluster": fastcluster_pairs}),
    linkage("ward", "small", inputs.blobs(200, 4, 5), LINKAGES["ward"]),
    linkage("complete", "blobs", inputs.blobs(10_000, 10), LINKAGES["average"]),
    linkage("single", "large", inputs.blobs(200_000, 4), LINKAGES["single"]),
    linkage("single", "ties", inputs.ties(30_000, 6, "float64"), LINKAGES["single"]),
    Row(
        "linkage-single-cut",
        inputs.blobs(2_000, 10),
        "cut",
        {"linkage": "single", "n_clusters": 20},
        SPREAD,
        {"sklearn": sklearn_cut, **RUST},
        predicts=False,
    ),
    Row(
        "divisive-blobs",
        TABLES["blobs"],
        "divisive",
        {"n_clusters": 20, "n_init": 3},
        SPREAD,
        {"sklearn": sklearn_bisecting},
        predicts=False,
    ),
    hdbscan("blobs-2d", inputs.blobs(200_000, 2)),
    hdbscan("blobs-10d", TABLES["blobs"]),
    hdbscan("housing", TABLES["housing"]),
    hdbscan("small", inputs.blobs(200, 4, 5)),
]
