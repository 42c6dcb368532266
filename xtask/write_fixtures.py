"""Writes what `fixtures()` of each script in `fixtures/` returns into that crate's tests."""

import json
import math
import runpy
import sys
from pathlib import Path

import numpy as np

HERE = Path(__file__).parent


def plain(value: object) -> object:
    """The value without NumPy types, and with NaN, which JSON lacks, as null."""
    if isinstance(value, np.ndarray | np.generic):
        return plain(value.tolist())
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return None if isinstance(value, float) and math.isnan(value) else value


def main() -> None:
    scripts = {path.stem.replace("_", "-"): path for path in sorted(HERE.glob("fixtures/ml_*.py"))}
    for crate in sys.argv[1:] or scripts:
        if crate not in scripts:
            sys.exit(f"{crate} has no fixture script; these have one: {', '.join(scripts)}")
        folder = HERE.parent / "crates" / crate / "tests" / "fixtures"
        folder.mkdir(parents=True, exist_ok=True)
        for name, value in runpy.run_path(str(scripts[crate]))["fixtures"]().items():
            text = json.dumps(plain(value), separators=(",", ":"), allow_nan=False)
            (folder / f"{name}.json").write_text(text + "\n")
            print(f"wrote crates/{crate}/tests/fixtures/{name}.json")


if __name__ == "__main__":
    main()
