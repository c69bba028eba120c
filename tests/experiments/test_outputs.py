"""No output of `plot` or `sweep` takes the place of an input, a store or another output."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from binperc.cli.main import main
from binperc.results.spreadsheet import save_table
from tests.helpers import DATA


@pytest.mark.parametrize(
    "command",
    [
        "plot a.db --out p.png --table p.png",
        "plot a.db --out p.png --table folder/../p.png",
        "plot a.db --out p.png --table leads-to-p.csv",
        "plot a.db --out old.png --table old.png",
        "plot a.db --table a.png",
        "plot a.db --table a.db",
        "plot a.db --table store.png",
        "plot a.db --out store.png",
        "plot store.png",
        "sweep sign --n 11 --alpha 0.3 --workers 0 --out old.png",
    ],
)
def test_it_is_refused_and_nothing_is_written(command, capsys):
    for name in "a.db", "store.png":
        shutil.copy(DATA / "runs-v1.db", name)
    Path("old.png").write_text("a picture")
    Path("folder").mkdir()
    Path("leads-to-p.csv").symlink_to("p.png")

    def files():
        return {file: file.read_bytes() for file in Path().iterdir() if file.is_file()}

    before = files()
    assert main(command.split()) == 2
    assert files() == before
    assert capsys.readouterr().err.count("\n") == 1


def test_a_measures_name_stays_text_in_a_spreadsheet():
    save_table(pd.DataFrame({"=1+1": [-2.0], "solver": ["@me"]}), "table.csv")
    assert Path("table.csv").read_text() == "'=1+1,solver\n-2.0,'@me\n"
