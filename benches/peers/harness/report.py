"""Prints and saves the results of a row."""

import dataclasses
import json
import platform
import re
from pathlib import Path

from .data import ROOT
from .measure import Result
from .rows import Row

COLUMNS = "  {:<14}{:>11}{:>11}{:>6}{:>14}{:>11}{:>11}"


def print_header(row: Row) -> None:
    print(f"\n{row.name}: {row.input.name} {json.dumps(row.settings)}")
    print(COLUMNS.format("", "fit", "predict", "runs", row.quality.name, "added MiB", "total MiB"))


def print_result(result: Result) -> None:
    if result.failure:
        # A peer's traceback ends with its cause; ours is worth reading whole.
        cause = result.failure if result.name == "ml" else result.failure.splitlines()[-1]
        print(f"  {result.name:<14}failed: {cause}")
        return
    times = map(_duration, [result.fit, result.predict])
    memory = ("-" if mib is None else f"{mib:.1f}" for mib in [result.added_mib, result.total_mib])
    quality = "undefined" if result.quality is None else f"{result.quality:.7g}"
    print(COLUMNS.format(result.name, *times, result.runs, quality, *memory))


def _duration(seconds: float | None) -> str:
    if seconds is None:
        return "-"
    return f"{seconds * 1e3:.4g} ms" if seconds < 1 else f"{seconds:.2f} s"


def print_verdict(results: list[Result]) -> None:
    """Compares us, who come first, with the fastest peer of equal quality."""
    ours, *peers = results
    if lower := [result.name for result in results if not result.equal and not result.failure]:
        print(f"  below the bar of quality: {', '.join(lower)}")
    for step in ["fit", "predict"]:
        times = [(getattr(p, step), p.name) for p in peers if p.equal and getattr(p, step)]
        if ours.name == "ml" and getattr(ours, step) and times:
            seconds, name = min(times)
            print(f"  {step}: {seconds / getattr(ours, step):.2f}x {name}")


def save(row: Row, results: list[Result], threads: int) -> None:
    cpuinfo = Path("/proc/cpuinfo")
    described = cpuinfo.read_text() if cpuinfo.exists() else ""
    model = re.search(r"model name\s*: (.*)", described)
    vectors = [name for name in ["avx512f", "avx2"] if name in described] or [platform.machine()]
    race = {
        "row": row.name,
        "input": row.input.name,
        "settings": row.settings,
        "measure": row.quality.name,
        "goal": row.goal,
        "machine": f"{model[1] if model else platform.system()}, {vectors[0]}, threads: {threads}",
        # A failure's text holds this machine's paths.
        "contenders": [dataclasses.asdict(r) | {"failure": bool(r.failure)} for r in results],
    }
    path = ROOT / "benches" / "results" / f"threads-{threads}" / f"{row.name}.json"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(race, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
