"""Reading a file into typed columns."""

import io
from typing import Any

import numpy as np

import inputs
from harness import Data, Input, Job, Row, Settings, recipe, same

REAL = {
    "adult": ("adult_train.csv*", "the UCI Adult training set, with a header"),
    "newsgroups": ("20newsgroups_train.csv*", "20 Newsgroups (Ken Lang), split by date"),
}


def saved(table: Any, method: str, **options: Any) -> Data:
    file = io.BytesIO()
    getattr(table, method)(file, **options)
    return Data(files={"table": file.getvalue()})


@recipe
def numbers(n_rows: int, method: str = "write_csv", decimals: int | None = None) -> Data:
    import polars

    table = polars.DataFrame(np.random.default_rng(0).normal(size=(n_rows, 30)))
    return saved(table, method, **({} if decimals is None else {"float_precision": decimals}))


@recipe
def pixels() -> Data:
    import polars

    random = np.random.default_rng(0)
    values = random.integers(256, size=(20_000, 784)) * random.integers(2, size=(20_000, 784))
    return saved(polars.DataFrame(values), "write_csv")


@recipe
def copies(name: str, count: int) -> Data:
    text = inputs.read_table(*REAL[name]).to_csv(index=False)
    header, rows = text.split("\n", 1)
    return Data(files={"table": f"{header}\n{rows * count}".encode()})


def polars(data: Data, settings: Settings) -> Job:
    import polars

    read = getattr(polars, f"read_{settings['format']}")

    def output(table: Any) -> list[float]:
        return [len(table) + sum(column.sum() for column in table if column.dtype.is_numeric())]

    return Job(lambda: read(data.folder / "table"), output=output)


TOTAL = same("rows plus all numbers", 1e-9)


def row(name: str, source: Input, kind: str = "csv") -> Row:
    settings = {"format": kind}
    return Row(f"read-{name}", source, "read", settings, TOTAL, [polars], predicts=False, goal=1)


ROWS = [
    row("digits", numbers(400_000)),
    row("decimals", numbers(400_000, decimals=4)),
    row("small", numbers(200)),
    row("wide", pixels()),
    row("adult", copies("adult", 30)),
    row("text", copies("newsgroups", 1)),
    row("parquet", numbers(400_000, "write_parquet"), "parquet"),
    row("json", numbers(100_000, "write_ndjson"), "ndjson"),
]
