"""A figure's numbers, gathered series by series, and saved as pictures and as CSV."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from binperc.figures.charts import Panel, Style, chart
from binperc.figures.style import drawing, save_figure
from binperc.results.spreadsheet import save_table


class FigureData:
    """`table` is saved in place of the points that are drawn. With no panels there is no picture."""

    def __init__(self, title: str, *panels: Panel, table: pd.DataFrame | None = None) -> None:
        self.title, self.panels, self.table = title, list(panels), table
        self.further_tables: dict[str, pd.DataFrame] = {}  # by the ending of their file's name
        self._series: list[pd.DataFrame] = []
        self._styles: dict[tuple[str, str], Style] = {}

    def add(
        self,
        panel: str,
        series: str,
        x: ArrayLike,
        y: Any,
        interval: tuple[ArrayLike, ArrayLike] | None = None,
        /,
        **style: Any,
    ) -> None:
        columns = {"x": x, "y": y} | (dict(zip(("low", "high"), interval, strict=True)) if interval else {})
        numbers = {name: np.asarray(values, float) for name, values in columns.items()}
        self._series.append(pd.DataFrame({"panel": panel, "series": series} | numbers))
        self._styles[panel, series] = style

    def has(self, panel: str) -> bool:
        return any(name == panel for name, _ in self._styles)

    @property
    def points(self) -> pd.DataFrame:
        return (
            pd.concat(self._series, ignore_index=True)
            if self._series
            else pd.DataFrame(columns=["panel", "series", "x", "y"])
        )

    def save_picture(self, path: Path) -> Path:
        with drawing():
            save_figure(chart(self.title, self.panels, self.points, self._styles), path)
        return path

    def save(self, folder: Path, name: str) -> list[Path]:
        labels = pd.DataFrame([(p.name, p.x_label, p.y_label) for p in self.panels], columns=["panel", "x_is", "y_is"])
        table = self.points.merge(labels, on="panel") if self.table is None else self.table
        tables = {folder / f"{name}.csv": table}
        tables |= {folder / f"{name}-{ending}.csv": further for ending, further in self.further_tables.items()}
        for path, one in tables.items():
            save_table(one, path)
        pictures = [self.save_picture(folder / f"{name}{kind}") for kind in (".png", ".pdf") if self.panels]
        return [*pictures, *tables]
