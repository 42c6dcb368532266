"""Serves one peer of one row to the harness, as `benches/src/lib.rs` serves our side."""

import contextlib
import importlib.metadata
import json
import os
import re
import sys
import time
from pathlib import Path
from typing import Any, cast

import numpy as np

from harness import conda
from harness.data import Data
from harness.rows import Script, rows_of


def versions() -> dict[str, str]:
    """The loaded peers: conda-forge's, and those above `# Support` of the requirements."""
    pinned = Path(__file__).with_name("requirements.txt").read_text().split("# Support")[0]
    loaded = {name: sys.modules[name].__version__ for name in conda.MODULES if name in sys.modules}
    for name, version in re.findall(r"^([\w-]+)==([\w.]+)", pinned, re.MULTILINE):
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            record = importlib.metadata.distribution(name).read_text("RECORD") or ""
            if any(top in sys.modules for top in re.findall(r"^(\w+)/", record, re.MULTILINE)):
                loaded[name] = version
    return loaded


def main() -> None:
    # Libraries print as they please, so the answers get standard output to themselves.
    answers = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    family, name, peer_name = sys.argv[1:4]
    request = json.loads(sys.argv[4])
    row = next(row for row in rows_of(family) if row.name == name)
    peer = cast(Script, row.named_peers()[peer_name])
    if request["warm_up"]:
        # The settings may not suit so few rows, which does no harm.
        with contextlib.suppress(Exception):
            job = peer(Data.read(Path(request["warm_up"])), dict(row.settings))
            (job.predict or id)(job.fit())

    job = peer(Data.read(Path(request["input"])), dict(row.settings))
    results: dict[str, Any] = {}
    print("ready", file=answers)
    for step in map(str.strip, sys.stdin):
        results.pop(step, None)
        start = time.perf_counter()
        if step == "fit":
            results[step] = job.fit()
        elif job.predict:
            results[step] = job.predict(results["fit"])
        else:
            sys.exit("this job has no predict; give it one, or give the row predicts=False")
        print(time.perf_counter() - start, file=answers)
    output = job.output(results["fit"]) if job.output else results.get("predict", results["fit"])
    np.ascontiguousarray(output, np.float64).tofile(request["output"])
    print(json.dumps(versions()), file=answers)


if __name__ == "__main__":
    main()
