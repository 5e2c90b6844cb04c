"""Scatter plots whose points are told apart by a legend."""

import io
import math
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from ctrlgen.errors import CtrlgenError
from ctrlgen.files.atomic import write_atomically

Points = Mapping[str, tuple[float, float]]  # by name
MARKERS = "osD^vP*X<>x1"  # colours repeat after ten, so the last two look least like the first


def figure_type() -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise CtrlgenError("a plot needs matplotlib. Install ctrlgen's `eval` extra.") from error
    return Figure


def scatter(path: Path, panels: Mapping[str, Points], x_label: str, y_label: str) -> None:
    """A panel for each title, on a logarithmic x axis. A name has one marker in all of them."""
    columns = max(1, min(len(panels), 4))
    rows = max(1, math.ceil(len(panels) / columns))
    figure = figure_type()(figsize=(3.2 * columns + 3, 3.2 * rows), layout="constrained")
    names = list(dict.fromkeys(name for points in panels.values() for name in points))
    handles = {}
    for number, (title, points) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, number, xscale="log")
        axes.set(xlabel=x_label, ylabel=y_label)
        axes.set_title(title, parse_math=False, fontsize=10)
        axes.xaxis.set_major_formatter("{x:g}")
        axes.xaxis.set_minor_formatter(lambda x, _: f"{x:g}" if f"{x:e}"[0] in "235" else "")
        for name, point in points.items():
            style = {"marker": MARKERS[names.index(name) % 12], "color": f"C{names.index(name)}"}
            handles[name] = axes.scatter(*point, **style)
    figure.legend(handles.values(), handles.keys(), loc="outside right upper", frameon=False)
    image = io.BytesIO()
    figure.savefig(image, format=path.suffix[1:], dpi=100)
    write_atomically({path: image.getvalue()})
