"""Naive Bayes, dense and sparse."""

import inputs
from families._newsgroups import newsgroups
from harness import ACCURACY, Data, Job, Row, Settings, fit_predict


def sklearn(data: Data, settings: Settings) -> Job:
    from sklearn import naive_bayes

    return fit_predict(getattr(naive_bayes, f"{settings['likelihood'].title()}NB"), data)


ROWS = [
    Row(
        f"bayes-{likelihood}-{name}",
        source,
        "bayes",
        {"likelihood": likelihood},
        ACCURACY,
        [sklearn],
    )
    for likelihood, name, source in [
        ("gaussian", "classes", inputs.classes(400_000, 30)),
        ("gaussian", "letter", inputs.letter("float64")),
        ("multinomial", "fashion", inputs.fashion(20_000)),
        ("multinomial", "newsgroups", newsgroups()),
        ("multinomial", "sparse", inputs.sparse(100_000, 50_000)),
        ("complement", "newsgroups", newsgroups()),
        ("bernoulli", "fashion", inputs.fashion(20_000)),
        ("bernoulli", "newsgroups", newsgroups()),
    ]
]
