"""Matplotlib, which only `plot()` needs."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def pyplot() -> Any:
    """Return `matplotlib.pyplot`, or say how to get it."""
    try:
        return import_module("matplotlib.pyplot")
    except ImportError as error:
        raise ImportError("plot() needs Matplotlib: pip install matplotlib") from error


def axes(ax: "Axes | None", xlabel: str, ylabel: str) -> "Axes":
    """Return `ax`, or else new axes, with these labels."""
    ax = ax or pyplot().subplots()[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax
