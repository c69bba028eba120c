"""Certificates for the square wave along δ, as a table and a picture. They need the extra `certify`."""

from pathlib import Path

import pandas as pd

from binperc.certificates.certify import certify
from binperc.figures.certified import certified_figure
from binperc.figures.style import drawing, save_figure
from binperc.model.activations import SquareWave
from binperc.reports.figure_data import FigureData
from binperc.reports.papers.grids import Grids

_DELTAS = (0.02, 0.03, 0.05, 0.07, 0.1, 0.14, 0.2, 0.27, 0.35, 0.45, 0.6, 0.75, 0.9, 1, 1.1, 1.2, 1.3, 1.5, 1.75, 2)
_CLAIMS = (("annealed_capacity", None), ("solutions_exist", None), *(("overlap_gap", m) for m in (4, 14, 100)))


class CertifiedRegion(FigureData):
    def save_picture(self, path: Path) -> Path:
        assert self.table is not None
        with drawing():
            save_figure(certified_figure(self.table, self.title), path)
        return path

    def save(self, folder: Path, name: str) -> list[Path]:
        pictures = [self.save_picture(folder / f"{name}{kind}") for kind in (".png", ".pdf")]
        return [*pictures, *super().save(folder, name)]


def certified_region(grids: Grids) -> CertifiedRegion:
    """A `bound` is the end of the enclosure that the theorem uses, with all its digits."""
    rows = []
    for delta in grids.of(_DELTAS):
        for claim, clones in _CLAIMS:
            found = certify(SquareWave(delta), claim, clones=clones)
            window = {name: found.witness.get(name) for name in ("overlap", "window")}
            bound = found.low if claim == "solutions_exist" else found.high
            rows.append({"delta": float(delta), "claim": claim, "clones": clones, "bound": bound} | window)
    table = pd.DataFrame(rows).astype({"clones": "Int64"})
    return CertifiedRegion("The square wave: where solutions provably exist and have an overlap gap", table=table)
