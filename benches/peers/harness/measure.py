"""Drives one contender's process, ours or a peer's, and measures it from outside."""

import contextlib
import json
import statistics
import subprocess
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, cast

import numpy as np

from .data import Data
from .rows import Row


@dataclass
class Result:
    name: str
    fit: float | None = None
    predict: float | None = None
    runs: int = 0
    quality: float | None = None
    equal: bool = False
    added_mib: float | None = None
    total_mib: float | None = None
    versions: dict[str, str] = field(default_factory=dict)
    failure: str | None = None


class Contender:
    """A process that does `fit` or `predict` when told to, and answers with the seconds taken."""

    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.commands, self.answers = cast(IO[str], process.stdin), cast(IO[str], process.stdout)
        self.proc = Path(f"/proc/{process.pid}")

    def answer(self) -> str:
        if line := self.answers.readline():
            return line
        raise EOFError

    def time(self, step: str) -> float:
        print(step, file=self.commands, flush=True)
        return float(self.answer())

    def repeat(self, step: str, first: float, runs: int | None) -> list[float]:
        times = [first]
        while len(times) < runs if runs else not _enough(times):
            times.append(self.time(step))
        return times

    def peak_mib(self, reset: bool = False) -> float | None:
        """The high-water mark of resident memory, which only Linux can reset."""
        if not self.proc.exists():
            return None
        if reset:
            (self.proc / "clear_refs").write_text("5")
        return int((self.proc / "status").read_text().split("VmHWM:")[1].split()[0]) / 1024


def _enough(times: list[float]) -> bool:
    least = 1 if times[0] > 3 else 2 if times[0] > 1 else 3
    return len(times) >= 101 or (len(times) >= least and sum(times) > 0.4)


def _median(times: list[float]) -> float:
    # The first run is the coldest, so it is the one to leave out of an even number.
    return statistics.median(times[1 - len(times) % 2 :])


def _time(contender: Contender, row: Row, runs: int | None, result: Result) -> None:
    contender.answer()
    # Memory is read over the first run: later ones reuse what the allocator has kept.
    before = contender.peak_mib(reset=True)
    first = {step: contender.time(step) for step in ["fit", "predict"][: 1 + row.predicts]}
    result.total_mib = contender.peak_mib() if row.weighs else None
    if before is not None and result.total_mib is not None:
        result.added_mib = max(0.0, result.total_mib - before)
    if row.predicts:
        result.predict = _median(contender.repeat("predict", first["predict"], runs))
    fits = contender.repeat("fit", first["fit"], runs)
    result.fit, result.runs = _median(fits), len(fits)


def measure(name: str, command: list[str], row: Row, runs: int | None) -> Result:
    """Runs `command` in a fresh process. A failure is a result too."""
    folder, result = row.input.folder(), Result(name)
    with tempfile.TemporaryDirectory() as scratch:
        output, log, warm_up = Path(scratch, "output"), Path(scratch, "log"), folder / "warm-up"
        request = {
            "contender": name,
            "job": row.job,
            "settings": row.settings,
            "input": str(folder),
            "warm_up": str(warm_up) if warm_up.exists() else None,
            "output": str(output),
        }
        command, pipe = [*command, json.dumps(request)], subprocess.PIPE
        with (
            log.open("w") as errors,
            contextlib.suppress(EOFError, BrokenPipeError),
            subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=errors, text=True) as process,
        ):
            contender = Contender(process)
            _time(contender, row, runs, result)
            contender.commands.close()
            result.versions = json.loads(contender.answers.read() or "{}")
        said = log.read_text(errors="replace").strip()
        if process.returncode != 0:
            return Result(name, failure=said or f"exit status {process.returncode}")
        if said and name == "ml":
            print(said)
        try:
            quality = row.quality.measure(Data.read(folder), row.settings, np.fromfile(output))
        except (ValueError, IndexError) as error:
            return Result(name, failure=f"its output cannot be judged: {error}")
    result.quality = quality if np.isfinite(quality) else None
    return result
