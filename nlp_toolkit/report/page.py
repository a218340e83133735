"""The one page template, and how numbers are written on it. Everything put on a page is escaped."""

import re
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader
from markupsafe import Markup

from nlp_toolkit import __version__
from nlp_toolkit.report.charts import Chart

LONGEST_SLUG = 80  # characters, well within any system's limit for a file name
SMALLEST_P = 0.001  # journals give no more digits than this


class Section(NamedTuple):
    title: str
    blocks: Sequence[str | pd.DataFrame | Chart | None]  # paragraphs, tables and figures
    level: int = 2


def render(title: str, summary: Sequence[str], sections: Sequence[Section]) -> str:
    environment = Environment(loader=PackageLoader("nlp_toolkit.report"), autoescape=True, trim_blocks=True)
    environment.filters |= {"cell": _cell, "slug": slug}
    return environment.get_template("page.html").render(
        title=title, summary=summary, sections=sections, version=__version__
    )


def slug(name: str) -> str:
    """Safe as a file name or an anchor."""
    return re.sub(r"\W+", "-", name.lower()).strip("-")[:LONGEST_SLUG]


def number(value: float, digits: int = 2) -> str:
    """Never rounded up to a perfect score."""
    if np.isnan(value):
        return "–"
    if value < 1 and round(value, digits) == 1:
        value = 1 - 10**-digits
    return f"{value:z,.{digits}f}".replace("-", "−")


def percent(share: float) -> str:
    """Never rounded up to 100%."""
    if np.isnan(share):
        return "–"
    size = float(number(abs(share), 3).replace(",", ""))
    return f"{size * np.sign(share):.1%}"


def in_words(estimate: float, low: float, high: float, digits: int = 2) -> str:
    limits = "" if np.isnan(low) else f" (95% CI {number(low, digits)} to {number(high, digits)})"
    return number(estimate, digits) + limits


def in_cell(estimate: float, low: float, high: float, digits: int = 2) -> str:
    if np.isnan(low):
        return number(estimate, digits)
    template = Markup("{}\n<small>{} to {}</small>")
    return template.format(number(estimate, digits), number(low, digits), number(high, digits))


def plus_minus(mean: float, spread: float, digits: int = 3) -> str:
    return number(mean, digits) + ("" if np.isnan(spread) else f" ± {number(spread, digits)}")


def p_value(p: float) -> str:
    if np.isnan(p):
        return ""
    return f"<{SMALLEST_P}" if p < SMALLEST_P else f"{p:.3f}"


def shown(rows: Iterable[dict[str, Any]]) -> pd.DataFrame:
    """A table for the page. Its cells keep their types, and so `in_cell` its markup."""
    return pd.DataFrame(list(rows), dtype=object)


def counts_table(counts: dict[str, int]) -> pd.DataFrame:
    return pd.DataFrame([(step, count) for step, count in counts.items() if count], columns=["Step", "Count"])


def _cell(value: object) -> object:
    if pd.isna(value):
        return ""
    if isinstance(value, int | np.integer):
        return f"{value:,}"
    return number(value) if isinstance(value, float) else value
