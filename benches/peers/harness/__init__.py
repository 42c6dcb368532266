"""What a family needs to describe its rows."""

from .conda import from_conda
from .data import Absent, Data, Input, real_file, recipe
from .quality import ACCURACY, AUC, R2, Quality, digits, objective, same
from .rows import (
    LINFA,
    RUST,
    SMARTCORE,
    THREADS,
    Job,
    Peer,
    Program,
    Row,
    Script,
    Settings,
    fit_predict,
)

__all__ = [
    "ACCURACY",
    "AUC",
    "LINFA",
    "R2",
    "RUST",
    "SMARTCORE",
    "THREADS",
    "Absent",
    "Data",
    "Input",
    "Job",
    "Peer",
    "Program",
    "Quality",
    "Row",
    "Script",
    "Settings",
    "digits",
    "fit_predict",
    "from_conda",
    "objective",
    "real_file",
    "recipe",
    "same",
]
