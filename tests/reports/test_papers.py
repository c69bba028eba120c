from pathlib import Path

import pandas as pd
import pytest

import binperc as bp
from binperc.cli.main import main
from binperc.reports.papers import claims_lifting, claims_planted, claims_storage, lab, threshold_figures

DIFFERENT = {
    *(f"Benedetti et al., eq. {number}" for number in ("20", "133", "136", "139", "39 to 43")),
    *(f"Stojnic, arXiv {number}" for number in ("2511.01037", "2601.10628", "2604.19712")),
}
DIFFERENT_STATEMENTS = ("more clones give a higher", "g2 = Σ", "if g1 = 0")


@pytest.mark.parametrize(
    "claim", [*claims_storage.CLAIMS, *claims_planted.CLAIMS, *claims_lifting.CLAIMS], ids=lambda c: c.source
)
def test_only_the_documented_claims_differ(claim):
    ours, agrees = claim.check()
    assert agrees != (claim.source in DIFFERENT or claim.statement.startswith(DIFFERENT_STATEMENTS)), ours


def test_the_simulated_figures_state_their_size(monkeypatch):
    for name in "fig5", "fig8":
        monkeypatch.setitem(lab.REDUCED, name, lab.Size(60, 2, 0.016, 0))
    assert main(["reproduce", "fig5", "fig8", "--workers", "0"]) == 0
    assert set(pd.read_csv("reproduced/fig5.csv")["panel"]) == {"a", "b", "inset"}
    assert set(bp.load_runs("reproduced/runs.db")["precision"]) == {"float"}
    assert "N = 60, 2 samples: reduced" in lab.Lab(None, None, False, None, None).caption("fig8")
    assert Path("reproduced/fig8.pdf").exists()


def test_a_figure_holds_the_librarys_numbers():
    points = threshold_figures.fig13().table.query("series == 'whole m'").set_index("x")["y"]
    assert points[4] == bp.overlap_gap("square-wave:1.5", clones=4).complexity
