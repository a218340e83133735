"""One look for every figure. A figure is drawn only when it is shown or saved."""

import base64
import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Any, NamedTuple

import numpy as np

# Okabe and Ito's colours, which people with colour blindness can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999933")
LIGHT_GREY = "#9aa3af"
DARK_GREY = "#444444"
GUIDE: dict[str, Any] = {"color": LIGHT_GREY, "linewidth": 0.7, "linestyle": "--", "zorder": 0}
STYLE: Any = {
    "font.size": 7.5,
    "axes.titlesize": 8,
    "axes.titley": 1.0,  # fixed, which spares matplotlib a search
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.formatter.use_mathtext": False,
    "xtick.major.width": 0.6,
    "ytick.major.width": 0.6,
    "lines.linewidth": 1.2,
    "lines.markersize": 3,
    "legend.frameon": False,
    "text.parse_math": False,  # a label may hold a dollar sign
    "svg.hashsalt": "nlp-toolkit",  # so that a figure is the same file each time
}
PRINT_DPI = 300  # what journals ask for
RASTER_DPI = 200  # of dense scatters within an SVG
PAGE_DPI = 132  # at which WIDTH fills the page
LEGEND_COLUMNS = 4  # as many names as fit across
KEPT_ENDING = 8  # characters of a shortened name, because names often differ only there

# In inches.
WIDTH = 7.2  # two columns of a journal
RIGHT_MARGIN = 0.12
TOP_MARGIN = 0.24  # for a title
BOTTOM_MARGIN = 0.42  # for ticks and an axis label
ROW_GAP = 0.68  # for both
LEGEND_MARGIN = 0.06
LEGEND_ROW = 0.16

# In points, for names beside dots.
POINTS_PER_INCH = 72
NAME_FONT = 6
LETTER_WIDTH = 3.4  # on average, in that font
HALF_LINE = 3.2
DOT_RADIUS = 2
NAME_GAP = 4  # between a dot and its name
OVERHANG = 8  # a name may run this far into the right margin
RISES = (0, 7, -7, 14, -14, 21, -21, 28, -28, -35, -42)  # a line at a time, nearest first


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
        return self._saved(format="svg", dpi=RASTER_DPI, metadata={"Date": None})

    @property
    def png(self) -> bytes:
        return self._saved(format="png", dpi=PRINT_DPI, pil_kwargs={"compress_level": 2})

    @property
    def data_uri(self) -> str:
        return "data:image/svg+xml;base64," + base64.b64encode(self.svg).decode()

    @property
    def pixels(self) -> int:
        return round(self.size[0] * PAGE_DPI)

    def _saved(self, **options: Any) -> bytes:
        buffer = io.BytesIO()
        figure = self.figure
        with _styled():
            figure.savefig(buffer, **options)
        return buffer.getvalue()


def panels(figure: Any, rows: int, columns: int, below: float = 0, left: float = 0.5, gap: float = 0.55) -> list[Any]:
    """Axes with fixed margins in inches, which is several times faster than letting matplotlib find them."""
    width, height = figure.get_size_inches()
    bottom = BOTTOM_MARGIN + below
    panel_width = (width - left - RIGHT_MARGIN - gap * (columns - 1)) / columns
    panel_height = (height - TOP_MARGIN - bottom - ROW_GAP * (rows - 1)) / rows
    layout = {
        "left": left / width,
        "right": 1 - RIGHT_MARGIN / width,
        "top": 1 - TOP_MARGIN / height,
        "bottom": bottom / height,
        "wspace": gap / panel_width,
        "hspace": ROW_GAP / panel_height,
    }
    return list(figure.subplots(rows, columns, squeeze=False, gridspec_kw=layout).ravel())


def unit_square(axes: Any, title: str, x: str, y: str) -> None:
    axes.set(
        xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=[0, 0.5, 1], yticks=[0, 0.5, 1], title=title, xlabel=x, ylabel=y
    )


def legend(figure: Any, lines: list[Any], names: list[str]) -> None:
    names = [shortened(name) for name in names]
    figure.legend(lines, names, loc="lower center", ncols=LEGEND_COLUMNS, borderaxespad=0.1)


def legend_height(entries: int) -> float:
    return LEGEND_MARGIN + LEGEND_ROW * np.ceil(entries / LEGEND_COLUMNS)


class _Box(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    def overlaps(self, other: "_Box") -> bool:
        across = self.left < other.right and other.left < self.right
        return across and self.bottom < other.top and other.bottom < self.top


def label_points(axes: Any, x: Any, y: Any, names: Any) -> None:
    """Put each name at the nearest place beside its point that no other name or point covers."""
    low, high = np.array([axes.get_xlim(), axes.get_ylim()]).T
    axes_size = axes.bbox.size * POINTS_PER_INCH / axes.figure.dpi
    dots = (np.c_[x, y] - low) / (high - low) * axes_size
    taken = [_Box(*(dot - DOT_RADIUS), *(dot + DOT_RADIUS)) for dot in dots]
    for (dot_x, dot_y), place, full_name in zip(dots, zip(x, y, strict=True), names, strict=True):
        name = shortened(full_name, 22)
        width = LETTER_WIDTH * len(name)
        for rise, on_right in product(RISES, (True, False)):
            left = dot_x + NAME_GAP if on_right else dot_x - NAME_GAP - width
            box = _Box(left, dot_y + rise - HALF_LINE, left + width, dot_y + rise + HALF_LINE)
            inside = box.left > 0 and box.right < axes_size[0] + OVERHANG
            if inside and not any(box.overlaps(other) for other in taken):
                break
        taken.append(box)
        near_end = (0.0 if on_right else 1.0, 0.5)
        leader = {"arrowstyle": "-", "color": LIGHT_GREY, "lw": 0.4, "shrinkA": 0, "relpos": near_end}
        axes.annotate(
            name,
            place,
            (NAME_GAP if on_right else -NAME_GAP, rise),
            textcoords="offset points",
            arrowprops=leader if rise else None,
            va="center",
            ha="left" if on_right else "right",
            fontsize=NAME_FONT,
        )


def shortened(name: str, most: int = 30) -> str:
    if len(name) <= most:
        return name
    return f"{name[: most - KEPT_ENDING - 1]}…{name[-KEPT_ENDING:]}"


@contextmanager
def _styled() -> Iterator[None]:
    import matplotlib

    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield
