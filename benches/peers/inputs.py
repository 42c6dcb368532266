"""The inputs that several families share. Test rows number a quarter of the training rows."""

import gzip
from pathlib import Path
from typing import Any

import numpy as np

from harness import Data, real_file, recipe

UCI = "in the UCI Machine Learning Repository"


def with_test(rows: int) -> int:
    return rows + rows // 4


def split(x: Any, y: Any, rows: int) -> Data:
    """The first `rows` train, and the rest test."""
    return Data(x[:rows], y[:rows], x[rows:], y[rows:])


def standardised(x: Any, y: Any, dtype: str) -> Data:
    """A shuffled table, with the medians and scales of its training rows."""
    order, rows = np.random.default_rng(0).permutation(len(x)), len(x) * 4 // 5
    x = np.asarray(x, float)[order]
    x = np.where(np.isnan(x), np.nanmedian(x[:rows], axis=0), x)
    x = (x - x[:rows].mean(axis=0)) / x[:rows].std(axis=0)
    return split(x.astype(dtype), y[order], rows)


def read_table(name: str, published: str) -> Any:
    import pandas as pd

    return pd.read_csv(real_file(name, published))


def codes(labels: Any) -> Any:
    return np.unique(np.asarray(labels, str), return_inverse=True)[1].astype(np.int32)


@recipe
def linear(rows: int, cols: int, binary: bool = False, dtype: str = "float64") -> Data:
    """Gaussian columns, each correlated with its neighbour. A tenth of them drive the target."""
    random = np.random.default_rng(0)
    x = random.standard_normal((cols, with_test(rows)))
    for col in range(1, cols):
        x[col] = 0.5 * x[col - 1] + np.sqrt(0.75) * x[col]
    driving = random.choice(cols, max(1, cols // 10), replace=False)
    y = random.standard_normal(len(driving)) @ x[driving] + random.standard_normal(x.shape[1])
    return split(x.T.astype(dtype), (y > 0).astype(np.int32) if binary else y, rows)


@recipe
def classes(rows: int, cols: int, n_classes: int = 2, dtype: str = "float32") -> Data:
    """Half the columns informative, 8 clusters a class, 5% of the labels random."""
    from sklearn.datasets import make_classification

    x, y = make_classification(
        with_test(rows),
        cols,
        n_informative=cols // 2,
        n_classes=n_classes,
        n_clusters_per_class=8,
        flip_y=0.05,
        random_state=0,
    )
    return split(x.astype(dtype), y.astype(np.int32), rows)


@recipe
def ties(rows: int, cols: int, dtype: str = "float32") -> Data:
    """Answers on a scale of 1 to 5, and a class that is a noisy function of three of them."""
    random = np.random.default_rng(0)
    x = random.integers(1, 6, (with_test(rows), cols))
    y = x[:, 0] * x[:, 1] + 2 * x[:, 2] + random.normal(0, 3, len(x)) > 14
    return split(x.astype(dtype), y.astype(np.int32), rows)


@recipe
def strays(rows: int, cols: int) -> Data:
    """Gaussian rows, of which one in fifty is spread more widely and labelled 1."""
    random = np.random.default_rng(0)
    y = (random.random(with_test(rows)) < 0.02).astype(np.int32)
    x = random.standard_normal((len(y), cols)) * (1 + y[:, None])
    return split(x.astype(np.float32), y, rows)


@recipe
def regression(rows: int, cols: int, dtype: str = "float32") -> Data:
    """Friedman's first problem: a curved function of five uniform columns, with unit noise."""
    from sklearn.datasets import make_friedman1

    x, y = make_friedman1(with_test(rows), cols, noise=1.0, random_state=0)
    return split(x.astype(dtype), y, rows)


@recipe
def blobs(rows: int, cols: int, centres: int = 20, dtype: str = "float64") -> Data:
    """Gaussian blobs of standard deviation 2, with centres in [-10, 10]."""
    random = np.random.default_rng(0)
    y = random.integers(centres, size=with_test(rows), dtype=np.int32)
    x = random.uniform(-10, 10, (centres, cols))[y] + random.normal(0, 2, (len(y), cols))
    return split(x.astype(dtype), y, rows)


@recipe
def sparse(
    rows: int,
    cols: int,
    n_classes: int = 2,
    words: int = 100,
    tfidf: bool = True,
    dtype: str = "float64",
) -> Data:
    """CSR rows like documents: Zipf words, a tenth of them particular to the class.

    With `n_classes=0` the target is a noisy linear function of the row.
    """
    from scipy.sparse import csr_array
    from sklearn.feature_extraction.text import TfidfTransformer

    random, total = np.random.default_rng(0), with_test(rows)
    y: Any = random.integers(max(n_classes, 1), size=total, dtype=np.int32)
    row = np.repeat(np.arange(total), 1 + random.poisson(words, total))
    word = (cols ** random.random(len(row))).astype(int) - 1
    word = (word + (random.random(len(row)) < 0.1) * y[row] * 37) % cols
    x = csr_array((np.ones(len(row)), (row, word)), shape=(total, cols))
    if tfidf:
        x = TfidfTransformer().fit(x[:rows]).transform(x)
    if n_classes == 0:
        y = x @ random.standard_normal(cols)
        y += 0.3 * y.std() * random.standard_normal(total)
    return split(x.astype(dtype), y, rows)


@recipe
def fashion(rows: int = 60_000, test_rows: int | None = None, dtype: str = "float32") -> Data:
    """Fashion-MNIST in [0, 1]. There are at most 10,000 test rows."""

    def read(name: str, header: int) -> Any:
        path = Path("/usr/share/datasets/fashion-mnist", name)
        if not path.exists():
            path = real_file(name, "in Debian's package dataset-fashion-mnist")
        return np.frombuffer(gzip.decompress(path.read_bytes()), np.uint8, offset=header)

    def part(name: str, count: int) -> tuple[Any, Any]:
        images = read(f"{name}-images-idx3-ubyte.gz", 16).reshape(-1, 784)[:count]
        labels = read(f"{name}-labels-idx1-ubyte.gz", 8)[:count]
        return images.astype(dtype) / 255, labels.astype(np.int32)

    return Data(*part("train", rows), *part("t10k", test_rows or rows // 4))


@recipe
def letter(dtype: str = "float32") -> Data:
    """Letter recognition, standardised: 16,000 training rows, 16 columns, 26 classes."""
    table = read_table("letter_recognition.csv", f"Letter Recognition, {UCI}")
    return standardised(table.drop(columns="lettr"), codes(table["lettr"]), dtype)


@recipe
def spambase(dtype: str = "float32") -> Data:
    """Spambase, standardised: 3,680 training rows, 57 columns, 2 classes."""
    table = read_table("spambase.csv", f"Spambase, {UCI}")
    return standardised(table.drop(columns="type"), codes(table["type"]), dtype)


@recipe
def housing(dtype: str = "float32") -> Data:
    """California housing, target standardised too: 16,512 training rows, 8 numeric columns."""
    table = read_table("california_housing.csv", "housing.csv in ageron/data on GitHub")
    y = table.pop("median_house_value").to_numpy()
    return standardised(table.drop(columns="ocean_proximity"), (y - y.mean()) / y.std(), dtype)


@recipe
def adult(one_hot: bool = True, dtype: str = "float32") -> Data:
    """Adult, in its own split and units. Categories are one-hot, or else marked codes."""
    import pandas as pd

    parts = [read_table(name, f"Adult, {UCI}") for name in ["adult_train.csv*", "adult_test.csv*"]]
    table = pd.concat(parts)
    y, texts = codes(table.pop("income")), table.select_dtypes(exclude="number").columns
    coded = table.assign(**{name: codes(table[name].fillna("")) for name in texts})
    x = pd.get_dummies(coded, columns=texts) if one_hot else coded
    data = split(x.to_numpy(dtype), y, len(parts[0]))
    data.categorical.extend([] if one_hot else map(table.columns.get_loc, texts))
    return data
