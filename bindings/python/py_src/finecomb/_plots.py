"""Matplotlib, which only `plot()` needs."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def axes(ax: "Axes | None", xlabel: str, ylabel: str) -> "Axes":
    """Return `ax`, or else new axes, with these labels."""
    if ax is None:
        try:
            from matplotlib.pyplot import subplots
        except ImportError as error:
            raise ImportError("plot() needs Matplotlib: pip install matplotlib") from error
        ax = subplots()[1]
    ax.set(xlabel=xlabel, ylabel=ylabel)
    return ax
