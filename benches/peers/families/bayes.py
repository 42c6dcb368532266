"""Naive Bayes, dense and sparse."""

import inputs
from families._newsgroups import newsgroups
from harness import ACCURACY, RUST, Data, Input, Job, Row, Settings, fit_predict


def sklearn(data: Data, settings: Settings) -> Job:
    from sklearn import naive_bayes

    return fit_predict(getattr(naive_bayes, f"{settings['likelihood'].title()}NB"), data)


def row(likelihood: str, name: str, source: Input) -> Row:
    settings = {"likelihood": likelihood}
    return Row(f"bayes-{likelihood}-{name}", source, "bayes", settings, ACCURACY, [sklearn])


ROWS = [
    row("gaussian", "classes", inputs.classes(400_000, 30)),
    row("gaussian", "letter", inputs.letter("float64")).against(RUST),
    row("gaussian", "small", inputs.classes(200, 10, dtype="float64")).against(RUST),
    row("gaussian", "large", inputs.linear(8_000_000, 10, True, "float32")),
    row("gaussian", "wide", inputs.linear(500, 10_000, binary=True)),
    row("gaussian", "many-classes", inputs.blobs(10_000, 10, 200, "float32")),
    row("categorical", "ties", inputs.ties(200_000, 12)),
    row("multinomial", "fashion", inputs.fashion(20_000)),
    row("multinomial", "newsgroups", newsgroups()),
    row("multinomial", "sparse", inputs.sparse(100_000, 50_000)),
    row("complement", "newsgroups", newsgroups()),
    row("bernoulli", "fashion", inputs.fashion(20_000)),
    row("bernoulli", "newsgroups", newsgroups()),
]
