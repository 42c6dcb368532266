"""A second environment, for the peers that come from conda-forge."""

import os
import shutil
import subprocess
from pathlib import Path

from .data import ROOT, Absent
from .rows import Peer, Script

PINS = {
    "python": "3.11",
    "numpy": "2.4.6",
    "pytorch-cpu": "2.13.0",
    "spacy": "3.8.11",
    "spacy-model-en_core_web_sm": "3.8.0",
    "click": "8.5.0",
}
# The modules whose versions are saved with the results.
MODULES = ["spacy", "torch"]
PEERS: set[Peer] = set()


def from_conda(peer: Script) -> Script:
    """Marks a peer that runs in this environment."""
    PEERS.add(peer)
    return peer


def interpreter() -> str:
    """Makes the environment, unless it holds every pinned package."""
    prefix = Path(os.environ.get("ML_PEERS_CONDA") or ROOT / "target" / "peers-conda").absolute()
    records = (prefix.glob(f"conda-meta/{name}-{pin}[.-]*") for name, pin in PINS.items())
    if not all(any(found) for found in records):
        if not shutil.which("micromamba"):
            raise Absent("needs micromamba, to install its peers from conda-forge")
        action = "install" if (prefix / "conda-meta").exists() else "create"
        command = ["micromamba", action, "--yes", "--quiet", f"--prefix={prefix}"]
        pins = [f"{name}={pin}" for name, pin in PINS.items()]
        subprocess.run([*command, "--channel=conda-forge", *pins], check=True)
    return str(prefix / "bin" / "python")
