"""DBSCAN, HDBSCAN and the linkages."""

from typing import Any

import numpy as np

import inputs
from harness import THREADS, Data, Input, Job, Peer, Quality, Row, Settings, recipe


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


class Same(Quality):
    """An exact method must give the first peer's figure, neither more nor less."""

    def equals(self, value: float, reference: float) -> bool:
        return abs(value - reference) <= self.tolerance * abs(reference)


# The noise rows and the clusters are fixed by the definition, and are compared in one figure.
NOISE = Same("noise+groups", lambda _, __, found: float((found < 0).sum() + found.max() + 1), 0)
HEIGHTS = Same("height sum", lambda _, __, heights: float(heights.sum()), 1e-9)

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


ROWS = [
    density("blobs-2d", inputs.blobs(800_000, 2), 0.05, 10, TREES),
    density("blobs-10d", inputs.blobs(50_000, 10), 4.0, 20, TREES | SCANS),
    density("gaussian", TABLES["gaussian"], 2.0, 20, TREES | SCANS),
    density("housing", TABLES["housing"], 0.5, 16, TREES | SCANS),
    density("fashion", inputs.fashion(10_000), 4.5, 10, SCANS),
    *(
        linkage(how, name, source, peers)
        for how, peers in LINKAGES.items()
        for name, source in TABLES.items()
    ),
    linkage("ward", "fashion", inputs.fashion(3_000), {"fastcluster": fastcluster_pairs}),
    *(
        Row(
            f"hdbscan-{name}", source, "hdbscan", {"min_samples": 5}, HEIGHTS, [quitefastmst], False
        )
        for name, source in [("blobs-2d", inputs.blobs(200_000, 2)), ("housing", TABLES["housing"])]
    ),
]
