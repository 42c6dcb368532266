"""Least squares, ridge, the lasso, logistic regression, PCA and SVD."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

import inputs
from families._newsgroups import newsgroups
from harness import (
    LINFA,
    R2,
    RUST,
    Data,
    Job,
    Peer,
    Quality,
    Row,
    Settings,
    digits,
    objective,
    real_file,
    recipe,
)

NIST = "NIST's Statistical Reference Datasets for linear regression"


@recipe
def nist() -> Data:
    """The eleven sets, their degrees and intercepts, and all their certified coefficients."""
    index = real_file("certified.json", NIST)
    sets = json.loads(index.read_text()).values()
    extra = {
        "shapes": np.array([[s["degree"], s["intercept"]] for s in sets], float).ravel(),
        "certified": np.concatenate([s["coefficients"] for s in sets]),
    }
    for at, description in enumerate(sets):
        table = np.genfromtxt(index.parent / description["csv"], delimiter=",", names=True)
        extra[f"x{at}"] = np.column_stack([table[n] for n in table.dtype.names or () if n != "y"])
        extra[f"y{at}"] = np.array(table["y"])
    return Data(extra=extra)


def on_nist(data: Data, solve: Callable[[Any, Any], Any]) -> Job:
    def fit(at: int, degree: float, intercept: float) -> Any:
        x, y = data.extra[f"x{at}"], data.extra[f"y{at}"]
        powers = [x**power for power in range(1, int(degree) + 1)]
        return solve(np.hstack([np.ones((len(y), int(intercept))), *powers]), y)

    shapes = data.extra["shapes"].reshape(-1, 2)
    return Job(lambda: np.concatenate([fit(at, *shape) for at, shape in enumerate(shapes)]))


def statsmodels(data: Data, _: Settings) -> Job:
    from statsmodels.api import OLS

    return on_nist(data, lambda x, y: OLS(y, x).fit().params)


def statsmodels_qr(data: Data, _: Settings) -> Job:
    from statsmodels.api import OLS

    return on_nist(data, lambda x, y: OLS(y, x).fit(method="qr").params)


def coefficients(model: Any) -> Any:
    return np.append(model.coef_.T, model.intercept_)


def like_sklearn(library: str, name: str, **fixed: Any) -> Peer:
    """An estimator of scikit-learn, or of `sklearnex`, which is oneDAL behind its interface."""

    def peer(data: Data, settings: Settings) -> Job:
        from importlib import import_module

        reduces = name in ("PCA", "TruncatedSVD")
        module = import_module(f"{library}.{'decomposition' if reduces else 'linear_model'}")
        settings = {"C" if key == "c" else key: value for key, value in settings.items()} | fixed
        if settings.pop("penalty", None) == "l1":
            settings["l1_ratio"] = 1

        def fit() -> Any:
            return getattr(module, name)(**settings).fit(data.x, data.y)

        if reduces:
            return Job(fit, lambda m: m.transform(data.x_test), lambda m: m.singular_values_)
        output = None if name == "LinearRegression" else coefficients
        return Job(fit, lambda model: model.predict(data.x_test), output)

    return peer


def aocl_linear(job: str) -> Peer:
    def peer(data: Data, settings: Settings) -> Job:
        from aoclda.linear_model import linmod

        options: Settings = {
            "ols": {"mod": "mse"},
            "ridge": {"mod": "mse", "reg_lambda": settings.get("alpha", 1.0)},
            "lasso": {"mod": "mse", "reg_lambda": settings.get("alpha", 1.0), "reg_alpha": 1.0},
            "net": {"mod": "mse", "reg_lambda": settings.get("alpha", 1.0), "reg_alpha": 0.5},
            # Its penalty lacks the half.
            "logistic": {"mod": "logistic", "reg_lambda": 0.5 / settings.get("c", 1.0)},
        }[job]
        y = data.y.astype(data.x.dtype)

        def fit() -> Any:
            model = linmod(intercept=True, **options)
            model.fit(data.x, y)
            return model

        output = None if job == "ols" else lambda model: np.ravel(model.coef.T)
        return Job(fit, lambda model: model.predict(data.x_test), output)

    return peer


def aocl_pca(data: Data, settings: Settings) -> Job:
    from aoclda.factorization import PCA

    def fit() -> Any:
        model = PCA(**settings)
        model.fit(data.x)
        return model

    return Job(fit, lambda model: model.transform(data.x_test), lambda model: model.sigma)


def squares(data: Data, output: Any) -> float:
    return float(np.sum((data.y - data.x @ output[:-1] - output[-1]) ** 2))


def ridge_loss(data: Data, settings: Settings, output: Any) -> float:
    return squares(data, output) + float(settings["alpha"] * np.sum(output[:-1] ** 2))


def lasso_loss(data: Data, settings: Settings, output: Any) -> float:
    share = settings.get("l1_ratio", 1)
    penalty = share * np.abs(output[:-1]).sum() + (1 - share) * np.sum(output[:-1] ** 2) / 2
    return squares(data, output) / (2 * len(data.y)) + float(settings["alpha"] * penalty)


def log_loss(data: Data, settings: Settings, output: Any) -> float:
    from scipy.special import logsumexp

    table = output.reshape(data.x.shape[1] + 1, -1)
    scores = data.x @ table[:-1] + table[-1]
    if table.shape[1] == 1:
        scores = np.hstack([np.zeros_like(scores), scores])
    loss = np.sum(logsumexp(scores, axis=1) - scores[np.arange(len(scores)), data.y])
    penalty = np.abs(table[:-1]) if settings.get("penalty") == "l1" else table[:-1] ** 2 / 2
    return float(loss + penalty.sum() / settings["c"])


# The sum of squares that the components capture, which the true ones maximise.
CAPTURED = Quality("captured", lambda _, __, values: float(np.sum(values**2)), 1e-4, relative=True)

FAMILIES: dict[str, tuple[str, Quality, Settings]] = {
    "ols": ("LinearRegression", R2, {}),
    "ridge": ("Ridge", objective(ridge_loss), {}),
    "lasso": ("Lasso", objective(lasso_loss), {}),
    "net": ("ElasticNet", objective(lasso_loss), {}),
    "logistic": ("LogisticRegression", objective(log_loss, 1e-3), {"max_iter": 10_000}),
    "pca": ("PCA", CAPTURED, {}),
    "svd": ("TruncatedSVD", CAPTURED, {}),
}


def row(name: str, source: Any, settings: Settings, alone: bool = False, **fixed: Any) -> Row:
    """`alone` leaves out the peers that lack the method or sparse input."""
    job = name.split("-")[0]
    estimator, quality, always = FAMILIES[job]
    peers = {"sklearn": like_sklearn("sklearn", estimator, **always, **fixed)}
    if not alone:
        library = "sklearnex.preview" if job in ("lasso", "net") else "sklearnex"
        peers["onedal"] = like_sklearn(library, estimator, **always)
        peers["aocl"] = aocl_pca if job == "pca" else aocl_linear(job)
    return Row(name, source, job, settings, quality, peers)


CERTIFIED = digits(lambda data, _: data.extra["certified"])
TEXT = inputs.sparse(11_000, 130_000, n_classes=20, words=250)
SPARSE = inputs.sparse(20_000, 50_000, n_classes=0)
SMALL, HOUSING = inputs.linear(200, 10), inputs.housing("float64")
NET = {"alpha": 0.01, "l1_ratio": 0.5}

ROWS = [
    Row("ols-nist", nist(), "nist", {}, CERTIFIED, [statsmodels_qr, statsmodels], predicts=False),
    row("ols-tall", inputs.linear(400_000, 100), {}).against(LINFA),
    row("ols-large", inputs.linear(4_000_000, 20), {}),
    row("ols-small", SMALL, {}).against(RUST),
    row("ols-housing", HOUSING, {}).against(RUST),
    row("ols-f32", inputs.linear(200_000, 60, dtype="float32"), {}),
    row("ridge-tall", inputs.linear(50_000, 300), {"alpha": 1.0}),
    row("ridge-small", SMALL, {"alpha": 1.0}).against(RUST),
    row("ridge-adult", inputs.adult(dtype="float64"), {"alpha": 1.0}),
    row("ridge-wide", inputs.linear(500, 10_000), {"alpha": 1.0}),
    row("ridge-sparse", SPARSE, {"alpha": 1.0}, alone=True),
    row("lasso-tall", inputs.linear(40_000, 1000), {"alpha": 0.01}),
    row("lasso-wide", inputs.linear(500, 10_000), {"alpha": 1.0}),
    row("lasso-sparse", SPARSE, {"alpha": 2e-5}, alone=True),
    row("lasso-small", SMALL, {"alpha": 0.01}).against(RUST),
    row("lasso-housing", HOUSING, {"alpha": 0.001}).against(RUST),
    row("lasso-large", inputs.linear(400_000, 100, dtype="float32"), {"alpha": 0.01}),
    row("net-tall", inputs.linear(50_000, 300), NET).against(LINFA),
    row("net-small", SMALL, NET).against(LINFA),
    row("net-sparse", SPARSE, NET | {"alpha": 2e-5}, alone=True),
    row("logistic-tall", inputs.linear(800_000, 50, binary=True), {"c": 1.0}),
    row("logistic-large", inputs.linear(8_000_000, 10, True, "float32"), {"c": 1.0}),
    row("logistic-wide", inputs.linear(500, 10_000, binary=True), {"c": 1.0}),
    row("logistic-ties", inputs.ties(200_000, 12), {"c": 1.0}),
    row("logistic-many-classes", inputs.blobs(10_000, 10, 200, "float32"), {"c": 1.0}),
    row("logistic-spambase", inputs.spambase("float64"), {"c": 1.0}).against(RUST),
    row("logistic-fashion", inputs.fashion(20_000), {"c": 1.0}),
    row("logistic-small", inputs.linear(200, 10, binary=True), {"c": 1.0}).against(RUST),
    row("logistic-letter", inputs.letter(), {"c": 1.0}),
    row("logistic-sparse", TEXT, {"c": 1.0}, alone=True),
    row("logistic-newsgroups", newsgroups(), {"c": 1.0}, alone=True),
    row("logistic-l1", inputs.spambase(), {"c": 1.0, "penalty": "l1"}, True, solver="liblinear"),
    row("pca-fashion", inputs.fashion(), {"n_components": 50}),
    row("pca-wide", inputs.linear(500, 10_000), {"n_components": 10}),
    row("pca-small", SMALL, {"n_components": 2}).against(RUST),
    row("pca-letter", inputs.letter("float64"), {"n_components": 5}).against(RUST),
    row("pca-large", inputs.linear(4_000_000, 20), {"n_components": 5}),
    row("svd-dense", inputs.linear(50_000, 300), {"n_components": 10}, alone=True),
    row("svd-sparse", TEXT, {"n_components": 100}, alone=True),
    row("svd-newsgroups", newsgroups(), {"n_components": 100}, alone=True),
]
