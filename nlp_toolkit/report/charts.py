"""One look for every figure. A figure is drawn only when it is shown or saved."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any

import numpy as np

# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933")
GUIDE: dict[str, Any] = {"color": "#9aa3af", "linewidth": 0.7, "linestyle": "--", "zorder": 0}
WIDTH = 7.2  # inches: two columns of a journal
STYLE: Any = {
    "font.size": 7.5, "axes.titlesize": 8, "axes.spines.top": False, "axes.spines.right": False,
    "axes.linewidth": 0.6, "xtick.major.width": 0.6, "ytick.major.width": 0.6, "lines.linewidth": 1.2,
    "lines.markersize": 3, "legend.frameon": False, "axes.titley": 1.0, "text.parse_math": False,
    "svg.hashsalt": "nlp-toolkit", "axes.formatter.use_mathtext": False,
}  # fmt: skip


@dataclass(eq=False)
class Chart:
    name: str
    caption: str
    size: tuple[float, float]
    draw: Callable[[Any], None]

    @cached_property
    def figure(self) -> Any:
        from matplotlib.figure import Figure

        with _styled():
            figure = Figure(figsize=self.size)
            self.draw(figure)
        return figure

    @cached_property
    def svg(self) -> bytes:
        return self._saved(format="svg", dpi=200, metadata={"Date": None})

    @property
    def png(self) -> bytes:
        return self._saved(format="png", dpi=300, pil_kwargs={"compress_level": 2})

    @property
    def data_uri(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()

    @property
    def pixels(self) -> int:
        return round(self.size[0] * 132)

    def _saved(self, **options: Any) -> bytes:
        buffer, figure = io.BytesIO(), self.figure
        with _styled():
            figure.savefig(buffer, **options)
        return buffer.getvalue()


def panels(figure: Any, rows: int, columns: int, below: float = 0, left: float = 0.5, gap: float = 0.55) -> list[Any]:
    """Axes with fixed margins in inches, which is several times faster than letting matplotlib find them."""
    width, height = figure.get_size_inches()
    margins = {
        "left": left / width,
        "right": 1 - 0.12 / width,
        "top": 1 - 0.24 / height,
        "bottom": (0.42 + below) / height,
    }
    inner = ((width - left - 0.12 - gap * (columns - 1)) / columns, (height - 0.66 - below - 0.68 * (rows - 1)) / rows)
    spacing = {"wspace": gap / inner[0], "hspace": 0.68 / inner[1]}
    return list(figure.subplots(rows, columns, squeeze=False, gridspec_kw=margins | spacing).ravel())


def unit_square(axes: Any, title: str, x: str, y: str) -> None:
    axes.set(
        xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], title=title, xlabel=x, ylabel=y
    )


def legend(figure: Any, lines: list[Any], names: list[str]) -> None:
    figure.legend(lines, [shortened(name) for name in names], loc="lower center", ncols=4, borderaxespad=0.1)


def legend_height(entries: int) -> float:
    return 0.06 + 0.16 * np.ceil(entries / 4)


def label_points(axes: Any, x: Any, y: Any, names: Any) -> None:
    """Put each name at the nearest place beside its point that no other name or point covers."""
    low, high = np.array([axes.get_xlim(), axes.get_ylim()]).T
    points = (np.c_[x, y] - low) / (high - low) * axes.bbox.size * 72 / axes.figure.dpi
    taken = [(left - 2, bottom - 2, left + 2, bottom + 2) for left, bottom in points]
    for (left, bottom), place, name in zip(points, zip(x, y, strict=True), names, strict=True):
        name = shortened(name, 22)
        width = 3.4 * len(name)
        for up, across in product((0, 7, -7, 14, -14, 21, -21, 28, -28, -35, -42), (4, -4 - width)):
            box = (left + across, bottom + up - 3.2, left + across + width, bottom + up + 3.2)
            inside = box[0] > 0 and box[2] < axes.bbox.width * 72 / axes.figure.dpi + 8
            if inside and not any(box[0] < t[2] and t[0] < box[2] and box[1] < t[3] and t[1] < box[3] for t in taken):
                break
        taken.append(box)
        line = {"arrowstyle": "-", "color": "#9aa3af", "lw": 0.4, "shrinkA": 0, "relpos": (float(across < 0), 0.5)}
        style = {"va": "center", "ha": "left" if across > 0 else "right", "fontsize": 6}
        offset = (4 * np.sign(across), up)
        axes.annotate(name, place, offset, textcoords="offset points", arrowprops=line if up else None, **style)


def shortened(name: str, most: int = 30) -> str:
    return name if len(name) <= most else f"{name[: most - 9]}…{name[-8:]}"


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
