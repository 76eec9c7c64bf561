"""Restore colour and contrast in underwater photos and video."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from photic.errors import PhoticError

if TYPE_CHECKING:
    from photic import metrics
    from photic.enhancer import Enhancer, enhance
    from photic.grade.grade import Grade

__version__ = "0.1.0"
__all__ = ["Enhancer", "Grade", "PhoticError", "enhance", "metrics"]

# Imported on first use, so that `photic --help` does not wait for Numba and ONNX Runtime.
_HOMES = {
    "Enhancer": "photic.enhancer",
    "enhance": "photic.enhancer",
    "Grade": "photic.grade.grade",
}


def __getattr__(name: str) -> Any:
    if name == "metrics":
        return import_module("photic.metrics")
    if name in _HOMES:
        return getattr(import_module(_HOMES[name]), name)
    raise AttributeError(f"module 'photic' has no attribute {name!r}")
