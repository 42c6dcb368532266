"""Kernel and linear support vector machines."""

import importlib

import numpy as np

import inputs
from families._newsgroups import newsgroups
from harness import ACCURACY, AUC, R2, RUST, Data, Input, Job, Peer, Row, Settings, fit_predict

MODULES = {"sklearn": "sklearn.svm", "onedal": "sklearnex.svm", "aocl": "aoclda.svm"}
CLASSES = {"svc": "SVC", "svr": "SVR", "linear-svc": "LinearSVC", "linear-svr": "LinearSVR"}


def peer(name: str, job: str) -> Peer:
    def make(data: Data, settings: Settings) -> Job:
        model = getattr(importlib.import_module(MODULES[name]), CLASSES[job])
        own = {"C" if key == "c" else key: value for key, value in settings.items()}
        if name == "aocl":
            data = Data(data.x, np.asarray(data.y, data.x.dtype), data.x_test, data.y_test)
        return fit_predict(lambda: model(**own), data)

    return make


def row(job: str, name: str, source: Input, peers: int = 3, **settings: float) -> Row:
    named = {name: peer(name, job) for name in list(MODULES)[:peers]}
    return Row(f"{job}-{name}", source, job, settings, R2 if "svr" in job else ACCURACY, named)


def sklearn(data: Data, settings: Settings) -> Job:
    from sklearn.svm import OneClassSVM

    return Job(lambda: OneClassSVM(**settings).fit(data.x), lambda m: -m.score_samples(data.x_test))


ROWS = [
    row("svc", "fashion", inputs.fashion(10_000, 2_000), c=10, gamma=0.01),
    row("svc", "letter", inputs.letter(), c=10, gamma=0.1),
    row("svc", "noisy", inputs.classes(15_000, 50), gamma=0.003),
    row("svc", "small", inputs.classes(200, 10, dtype="float64"), gamma=0.05).against(RUST),
    row("svc", "spambase", inputs.spambase("float64"), gamma=0.02).against(RUST),
    row("svc", "large", inputs.classes(100_000, 10), gamma=0.05).without("sklearn"),
    row("svc", "wide", inputs.linear(500, 10_000, binary=True), gamma=1e-4),
    row("svc", "ties", inputs.ties(10_000, 6), gamma=0.1),
    row("svc", "many-classes", inputs.blobs(10_000, 10, 100, "float32"), gamma=0.01),
    row("svc", "sparse", inputs.sparse(3_000, 20_000, 4), peers=2, gamma=1),
    row("svr", "housing", inputs.housing(), gamma=0.1),
    row("svr", "housing-f64", inputs.housing("float64"), gamma=0.1),
    row("svr", "small", inputs.regression(200, 10, "float64"), gamma=1).against(RUST),
    Row("one-class-svm", inputs.strays(10_000, 20), "one-class", {"nu": 0.1}, AUC, [sklearn]),
    row("linear-svc", "small", inputs.linear(200, 10, binary=True), peers=1),
    row("linear-svc", "wide", inputs.linear(500, 10_000, binary=True), peers=1),
    row("linear-svc", "large", inputs.linear(2_000_000, 10, True, "float32"), peers=1),
    row("linear-svc", "dense", inputs.linear(200_000, 50, binary=True), peers=1),
    row("linear-svc", "letter", inputs.letter(), peers=1),
    row("linear-svc", "adult", inputs.adult(), peers=1),
    row("linear-svc", "newsgroups", newsgroups(), peers=1),
    row("linear-svc", "sparse", inputs.sparse(100_000, 50_000), peers=1),
    row("linear-svr", "dense", inputs.linear(50_000, 30), peers=1),
    row("linear-svr", "sparse", inputs.sparse(20_000, 50_000, 0), peers=1),
]
