"""Inputs, made once and kept under target/ as raw arrays that every contender reads."""

import hashlib
import inspect
import json
import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, ParamSpec

import numpy as np

ROOT = Path(__file__).resolve().parents[3]
CACHE = ROOT / "target" / "bench"
DATA_VARIABLE = "ML_BENCH_DATA"
WARM_UP_ROWS = 500
PARTS = ("x", "y", "x_test", "y_test")


class Absent(Exception):
    """A real data set, or a tool that a row needs, is not on this machine."""


def real_file(name: str, published: str) -> Path:
    """Finds a file anywhere below the folder that `--data` names."""
    folder = os.environ.get(DATA_VARIABLE)
    for path in sorted(Path(folder).rglob(name)) if folder else []:
        return path
    raise Absent(f"needs {name} below --data DIR; it is {published}")


@dataclass(frozen=True)
class Data:
    """Matrices are f32 or f64, dense or CSR. Vectors are integers or floats."""

    x: Any = None
    y: Any = None
    x_test: Any = None
    y_test: Any = None
    categorical: list[int] = field(default_factory=list)
    extra: dict[str, Any] = field(default_factory=dict)
    # Written as they are; a contender finds them in `folder`.
    files: dict[str, bytes] = field(default_factory=dict)
    folder: Path = Path()

    def write(self, folder: Path) -> None:
        folder.mkdir(parents=True)
        for name, content in self.files.items():
            (folder / name).write_bytes(content)
        arrays = {part: getattr(self, part) for part in PARTS} | self.extra
        layouts = {name: _write(folder / name, a) for name, a in arrays.items() if a is not None}
        manifest = {"arrays": layouts, "categorical": self.categorical}
        (folder / "data.json").write_text(json.dumps(manifest))

    @staticmethod
    def read(folder: Path) -> "Data":
        manifest = json.loads((folder / "data.json").read_text())
        arrays = {name: _read(folder / name, at) for name, at in manifest["arrays"].items()}
        parts = {part: arrays.pop(part, None) for part in PARTS}
        return Data(**parts, categorical=manifest["categorical"], extra=arrays, folder=folder)

    def few_rows(self) -> "Data | None":
        """A sample to warm a contender up on, if the input is plain arrays."""
        if self.x is None or self.extra or self.files:
            return None
        parts = {part: array for part in PARTS if (array := getattr(self, part)) is not None}
        steps = {part: max(5, array.shape[0] // WARM_UP_ROWS) for part, array in parts.items()}
        return replace(self, **{part: array[:: steps[part]] for part, array in parts.items()})


def _write(path: Path, array: Any) -> dict[str, object]:
    sparse = hasattr(array, "tocsr")
    if sparse:
        array = array.tocsr().sorted_indices()
        for part in ("indptr", "indices"):
            getattr(array, part).astype(np.int32).tofile(path.with_suffix(f".{part}"))
    values = array.data if sparse else array
    single = array.ndim == 2 and array.dtype == np.float32
    np.ascontiguousarray(values, np.float32 if single else np.float64).tofile(path)
    return {"dtype": array.dtype.name, "shape": array.shape, "sparse": sparse}


def _read(path: Path, layout: dict[str, Any]) -> Any:
    single = len(layout["shape"]) == 2 and layout["dtype"] == "float32"
    values = np.fromfile(path, np.float32 if single else np.float64)
    values = values.astype(layout["dtype"], copy=False)
    if not layout["sparse"]:
        return values.reshape(layout["shape"])
    from scipy.sparse import csr_array

    indices, indptr = (np.fromfile(path.with_suffix(s), np.int32) for s in (".indices", ".indptr"))
    return csr_array((values, indices, indptr), shape=layout["shape"])


@dataclass(frozen=True)
class Input:
    """A recipe with its arguments."""

    name: str
    make: Callable[[], Data]
    function: Callable[..., Data]

    def folder(self) -> Path:
        """Makes the input, unless it was made before by the same code."""
        key = hashlib.sha256((self.name + inspect.getsource(self.function)).encode()).hexdigest()
        folder = CACHE / f"{self.function.__name__}-{key[:12]}"
        if not folder.exists():
            data, unfinished = self.make(), folder.with_suffix(".part")
            shutil.rmtree(unfinished, ignore_errors=True)
            data.write(unfinished)
            if sample := data.few_rows():
                sample.write(unfinished / "warm-up")
            unfinished.rename(folder)
        return folder


Arguments = ParamSpec("Arguments")


def recipe(function: Callable[Arguments, Data]) -> Callable[Arguments, Input]:
    """Makes a function that builds `Data` lazy and cached."""

    def bind(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Input:
        shown = [*map(str, args), *(f"{key}={value}" for key, value in kwargs.items())]
        name = function.__name__ + (f"({', '.join(shown)})" if shown else "")
        return Input(name, lambda: function(*args, **kwargs), function)

    return bind
