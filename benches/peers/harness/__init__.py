"""What a family needs to describe its rows."""

from .conda import from_conda
from .data import Absent, Data, Input, real_file, recipe
from .quality import ACCURACY, R2, Quality, digits, objective
from .rows import THREADS, Job, Peer, Row, Settings, fit_predict

__all__ = [
    "ACCURACY",
    "R2",
    "THREADS",
    "Absent",
    "Data",
    "Input",
    "Job",
    "Peer",
    "Quality",
    "Row",
    "Settings",
    "digits",
    "fit_predict",
    "from_conda",
    "objective",
    "real_file",
    "recipe",
]
