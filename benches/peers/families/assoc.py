"""Itemsets and rules. Both sides start from lists of integers, and so both encode the baskets."""

import gzip
from functools import partial
from typing import Any

import numpy as np

from harness import Data, Job, Quality, Row, Settings, real_file, recipe

FIMI = "in the Frequent Itemset Mining Implementations repository"
SOURCES = {
    "retail": ("retail.dat*", FIMI),
    "chess": ("chess.dat*", FIMI),
    "mushroom": ("mushroom.dat*", FIMI),
    "t10": ("T10I4D100K.dat*", FIMI),
    "groceries": ("groceries.*", "in the R package arules; write one basket a line, with commas"),
}


@recipe
def baskets(name: str) -> Data:
    path = real_file(*SOURCES[name])
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    lines = [line.split(b"," if b"," in text else None) for line in text.splitlines()]
    items = np.unique([item for line in lines for item in line], return_inverse=True)[1]
    return Data(extra={"items": items, "ends": np.cumsum([len(line) for line in lines])})


def pyfim(algorithm: str, job: str, data: Data, settings: Settings) -> Job:
    import fim

    lists = [basket.tolist() for basket in np.split(data.extra["items"], data.extra["ends"][:-1])]
    mine = partial(getattr(fim, algorithm), lists, supp=-settings["min_count"])
    if job == "count":
        return Job(partial(mine, report="#"), output=lambda spectrum: [sum(spectrum.values())])
    if job == "rules":
        # Mode "o" makes a rule's support that of both its sides.
        mine = partial(mine, target="r", conf=100 * settings["min_confidence"], mode="o", zmin=2)
    else:
        mine = partial(mine, target=settings.get("kind", "sets")[0])
    return Job(partial(mine, report="acl" if job == "rules" else "a"), output=lambda r: [len(r)])


# PyFIM leaves out an itemset that is in every basket.
FOUND = Quality("results", lambda _, __, output: float(output[0]), 1, better="neither")


def row(name: str, source: str, job: str, algorithms: list[str], **settings: Any) -> Row:
    peers = {f"fim-{each}": partial(pyfim, each, job) for each in algorithms}
    return Row(f"{name}-{source}", baskets(source), job, settings, FOUND, peers, predicts=False)


FAST = ["eclat", "fpgrowth"]
COUNTS = {"retail": 10, "chess": 1300, "mushroom": 400, "t10": 10, "groceries": 3}
# Higher where millions of Python tuples would take the peer minutes.
LISTED = COUNTS | {"chess": 1600, "mushroom": 800}
FOR_RULES = COUNTS | {"chess": 2000, "mushroom": 1200}
# PyFIM puts one item on the right. No ratio of small counts is this confidence.
RULES = {"min_confidence": 0.50001, "consequent": {"max_len": 1}}

ROWS = [
    *(row("itemsets-count", s, "count", FAST, min_count=n) for s, n in COUNTS.items()),
    *(row("itemsets-list", s, "list", FAST, min_count=n) for s, n in LISTED.items()),
    *(
        row(f"itemsets-{kind}", s, "list", FAST, min_count=LISTED[s], kind=kind)
        for kind in ["closed", "maximal"]
        for s in ["retail", "chess", "mushroom"]
    ),
    *(
        row("apriori", s, "count", ["apriori"], min_count=n, algorithm="apriori")
        for s, n in COUNTS.items()
    ),
    *(
        row("rules", s, "rules", [*FAST, "apriori"], min_count=n, **RULES)
        for s, n in FOR_RULES.items()
    ),
]
