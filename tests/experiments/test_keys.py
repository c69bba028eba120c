import hashlib
import json
import math

import binperc as bp
from binperc.experiments.task import TASK_FIELDS, Task, as_json, ensemble_of_run
from binperc.model.ensemble import Ensemble
from tests.helpers import DATA


def stored():
    return [
        ([run[name] for name in TASK_FIELDS[:12]], run["key"])
        for run in bp.load_runs(DATA / "runs-v1.db").to_dict("records")
    ]


def test_added_fields_that_are_not_set_leave_the_keys_of_format_1():
    for fields, key in stored():
        assert Task(*fields).key == Task(*fields, objective="satisfy", options="{}", overlap=None).key == key


def test_added_fields_that_are_set_follow_the_list_as_a_dict():
    fields, _ = stored()[0]
    for asked, options in (
        ({"objective": "errors"}, {}),
        ({}, {"field_noise": 0.1}),
        ({"overlap": 0.0}, {}),
        ({"overlap": 0.1}, {"noise": 0.1}),
    ):
        text = json.dumps([*fields, options | asked])
        assert Task(*fields, **asked, options=as_json(options)).key == hashlib.sha256(text.encode()).hexdigest()[:32]


def test_a_row_gives_its_ensemble():
    runs = bp.load_runs(DATA / "runs-v3.db").query("noise > 0 and field_noise == 0")
    noisy = Ensemble.checked("sign", planted=True, noise=0.05)
    for table in runs, bp.success_rates(runs):
        assert ensemble_of_run(table.iloc[0]) == ensemble_of_run(table.to_dict("records")[0]) == noisy
    assert ensemble_of_run({"activation": "sign", "noise": math.nan, "patterns": "own@1f"}) == Ensemble.checked("sign")
