"""Loading a CSV of 4000 columns against pandas.read_csv. It writes 2.2 GB, and takes two minutes."""

import json
import sys
import tempfile
from pathlib import Path

import common
import numpy as np
import pandas as pd

import binperc as bp


def measure(reader, path):
    load = {"pandas": pd.read_csv, "binperc": bp.load_instance}[reader]
    before = common.peak_gigabytes()
    return common.best_of([lambda: load(path)], 2)[0], common.peak_gigabytes() - before


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(*sys.argv[1:])))
        sys.exit()
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(280, 4000))).add_prefix("x").assign(label=1)
    common.table("rows", "digits", "pandas, s", "binperc, s", "ratio", "pandas, GB", "binperc, GB")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for digits, copies in [(6, 10), (17, 10), (17, 100)]:
            header, body = frame.to_csv(index=False, float_format=f"%.{digits}g").split("\n", 1)
            with path.open("w") as out:
                out.writelines([header, "\n", *[body] * copies])
            theirs, ours = (common.in_a_new_process(__file__, reader, path) for reader in ("pandas", "binperc"))
            common.row(f"{280 * copies:,}", digits, theirs[0], ours[0], ours[0] / theirs[0], theirs[1], ours[1])
