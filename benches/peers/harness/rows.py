"""The rows of the benchmark, found in `families/`."""

import importlib
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from .data import ROOT, Data, Input
from .quality import Quality
from .quality import Settings as Settings

# How many threads a peer may use.
THREADS = int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)


@dataclass(frozen=True)
class Job:
    """A peer's work. `fit` and `predict` are timed, and `output` gives the numbers to be judged.

    Without `output` those are the predictions or, in a row that does not predict, the model.
    """

    fit: Callable[[], Any]
    predict: Callable[[Any], Any] | None = None
    output: Callable[[Any], Any] | None = None


def fit_predict(make: Callable[[], Any], data: Data) -> Job:
    """The job of an estimator with scikit-learn's interface."""
    return Job(lambda: make().fit(data.x, data.y), lambda model: model.predict(data.x_test))


@dataclass(frozen=True)
class Program:
    """A peer in Rust: a binary of `benches/rivals` or, without one, the family's own."""

    binary: str | None = None


# A function imports its library inside itself, so that only its own process pays.
Script = Callable[[Data, Settings], Job]
Peer = Script | Program

# They take dense f64 arrays, and most of their algorithms are too slow for the larger inputs.
LINFA: dict[str, Peer] = {"linfa": Program("linfa")}
SMARTCORE: dict[str, Peer] = {"smartcore": Program("smartcore")}
RUST = LINFA | SMARTCORE


@dataclass(frozen=True)
class Row:
    name: str
    input: Input
    # What the family's binary matches on.
    job: str
    settings: Settings
    quality: Quality
    # Named by key or by function. The first sets the bar of quality.
    peers: Mapping[str, Peer] | Sequence[Script]
    predicts: bool = True
    # The ratio to reach.
    goal: float = 2
    # False if the work is done in another process, whose memory the harness cannot see.
    weighs: bool = True

    def named_peers(self) -> Mapping[str, Peer]:
        if isinstance(self.peers, Mapping):
            return self.peers
        return {peer.__name__: peer for peer in self.peers}

    def against(self, peers: Mapping[str, Peer]) -> "Row":
        """With more peers."""
        return replace(self, peers={**self.named_peers(), **peers})

    def without(self, *names: str) -> "Row":
        """Without peers that lack the method, or would take minutes."""
        return replace(self, peers={k: v for k, v in self.named_peers().items() if k not in names})


def families() -> list[str]:
    return sorted(path.stem for path in (ROOT / "benches/peers/families").glob("[!_]*.py"))


def rows_of(family: str) -> list[Row]:
    return list(importlib.import_module(f"families.{family}").ROWS)
