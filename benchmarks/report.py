"""Benchmark results as Markdown tables, ready for the manual."""

from collections.abc import Mapping

from rich import box
from rich.console import Console
from rich.table import Column, Table

UNITS = {"us": "µs", "mb": "MB", "cpu": "CPU"}


def show(title: str, rows: Mapping[str, Mapping[str, float]]) -> None:
    """Prints named rows that all have the same named figures."""
    names = next(iter(rows.values()))
    headings = [" ".join(UNITS.get(word, word) for word in name.split("_")) for name in names]
    table = Table(title, *(Column(text, justify="right") for text in headings), box=box.MARKDOWN)
    for name, figures in rows.items():
        table.add_row(name, *map(_rounded, figures.values()))
    Console(width=200, markup=False).print(table)


def _rounded(figure: float) -> str:
    return f"{figure:,.0f}" if abs(figure) >= 100 else f"{figure:.3g}"
