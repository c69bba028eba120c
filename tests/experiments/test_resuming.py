"""A series holds the runs of one solver: an edit, however it is hidden, never inherits rows."""

import functools
import importlib
import os
import pickle
import subprocess
import sys
import threading
import time
from functools import partial
from pathlib import Path

import numba
import numpy as np
import pytest

import binperc as bp
from binperc.experiments.identity.description import describe_function
from binperc.support.users_code import pickled_with_its_modules

SMALL = {"n": 21, "alpha": [0.2, 0.3, 0.4], "samples": 4, "store": "runs.db", "workers": 0}
HEAD = "import binperc as bp\nimport os\n"
BODY = "def solver(instance, *, seed, max_iterations):\n    {}\n"
WORKS_IF = "return bp.solve(instance, seed=seed).weights if {} else None"
CALLS = []


@pytest.fixture
def load(tmp_path, monkeypatch):
    """Writes a user's modules, and imports them afresh as a new process would."""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def forget():
        for name in [name for name in sys.modules if name.partition(".")[0] in ("edited", "config", "space")]:
            del sys.modules[name]

    def load(program, on):
        Path("space").mkdir(exist_ok=True)
        for name in "config.py", "space/inner.py":
            Path(name).write_text(f"ON = {on}\nclass Holder:\n    on = {on}\n")
        Path("edited.py").write_text(HEAD + program)
        monkeypatch.setenv("SOLVER_IS_ON", str(on))
        forget()
        importlib.invalidate_caches()
        return importlib.import_module("edited").solver

    yield load
    forget()


def program(condition, before="", after=""):
    return f"{before}\n{BODY.format(WORKS_IF.format(condition))}{after}\n"


HIDDEN = {
    "a module passed on": program("(lambda module: module.ON)(config)", "import config"),
    "getattr": program("getattr(config, 'O' + 'N')", "import config"),
    "a namespace package": program("space.inner.ON", "import space.inner"),
    "a late import": program("__import__('config').ON"),
    "a global object": program("HOLDER.on", "import config\nHOLDER = config.Holder()"),
    "the environment": program("os.environ['SOLVER_IS_ON'] == 'True'"),
    "a file": program("'True' in __import__('pathlib').Path('config.py').read_text()"),
}


@pytest.mark.parametrize("text", HIDDEN.values(), ids=HIDDEN)
def test_a_hidden_edit_starts_a_new_series_and_undoing_it_brings_back_the_old(load, text):
    before = bp.sweep("sign", solvers=load(text, True), **SMALL)
    with pytest.warns(UserWarning, match="new series"):
        after = bp.sweep("sign", solvers=load(text, False), **SMALL)
    assert before["solved"].all()
    assert not after["solved"][after["alpha"] == 0.4].any()
    assert bp.sweep("sign", solvers=load(text, False), **SMALL).equals(after)
    assert bp.sweep("sign", solvers=load(text, True), **SMALL).equals(before)
    assert bp.load_runs("runs.db").groupby("revision").size().tolist() == [12, 12]


TRAVELLING = {
    "a global": program("ON or {}", "from config import ON"),
    "a module's constant": program("config.ON or {}", "import config"),
    "a class attribute": program("HOLDER.on or {}", "import config\nHOLDER = config.Holder()"),
    "a helper's global": program("helper() or {}", "from config import ON\ndef helper():\n    return ON"),
    "a cached helper": program(
        "helper() or {}", "import config, functools\nhelper = functools.cache(lambda: config.ON)"
    ),
    "a property": program("Own().on or {}", "from config import ON\nclass Own:\n    on = property(lambda _: ON)"),
    "a base class": program("Own.on or {}", "import config\nclass Own(config.Holder): ...\ndel config"),
    "a table": program("TABLE['on'][0] or {}", "import config\nTABLE = dict(on=[config.ON])"),
}


@pytest.mark.parametrize("text", TRAVELLING.values(), ids=TRAVELLING)
def test_a_change_to_what_travels_is_caught_even_if_it_changes_one_run(load, text):
    last = bp.random_instance("sign", n=21, alpha=0.4, seed=3)
    text = text.format(f"instance.patterns[-1, 0] != {last.patterns[-1, 0]}")
    before = bp.sweep("sign", solvers=load(text, True), **SMALL)
    assert bp.sweep("sign", solvers=load(text, True), **SMALL).equals(before)
    with pytest.warns(UserWarning, match="new series"):
        after = bp.sweep("sign", solvers=load(text, False), **SMALL)
    assert (before["solved"].sum(), after["solved"].sum()) == (12, 11)


@pytest.mark.parametrize("cell", ["(21, 4)", "(21, 6)", "(21, 8)", "(23, 5)", "(23, 7)", "(23, 9)"])
def test_a_change_from_outside_to_any_one_cell_is_caught(load, cell):
    text = program(f"os.environ['SOLVER_IS_ON'] == 'True' or (instance.n, instance.p) != {cell}")
    options = SMALL | {"n": [21, 23], "samples": 2}
    assert bp.sweep("sign", solvers=load(text, True), **options)["solved"].sum() == 12
    with pytest.warns(UserWarning, match="new series"):
        assert bp.sweep("sign", solvers=load(text, False), **options)["solved"].sum() == 10


def test_a_change_from_outside_to_the_failures_of_one_cell_is_caught(load):
    failing = [bp.random_instance("sign", n=21, alpha=alpha, seed=2).patterns[-1, 0] for alpha in SMALL["alpha"]]
    gives_up = f"instance.patterns[-1, 0] in {list(map(float, failing))}"
    text = program(f"not {gives_up} or (os.environ['SOLVER_IS_ON'] == 'True' and instance.p == 6)")
    assert bp.sweep("sign", solvers=load(text, False), **SMALL)["solved"].sum() == 9
    with pytest.warns(UserWarning, match="new series"):
        assert bp.sweep("sign", solvers=load(text, True), **SMALL)["solved"].sum() == 10


def test_a_check_that_times_out_is_a_change(load):
    text = program("os.environ['SOLVER_IS_ON'] == 'True' or all(iter(lambda: not time.sleep(0.01), 0))", "import time")
    options = SMALL | {"alpha": 0.2, "samples": 1}
    assert bp.sweep("sign", solvers=load(text, True), **options)["solved"].all()
    with pytest.warns(UserWarning, match="time-limit, not solved"):
        assert not bp.sweep("sign", solvers=load(text, False), time_limit=0.05, **options)["solved"].any()


def test_a_log_in_a_global_is_no_edit(load):
    solver = load(program("not LOG.append(seed)", "LOG = []"), True)
    first = bp.sweep("sign", solvers=solver, **SMALL)
    for _ in range(2):
        assert bp.sweep("sign", solvers=solver, **SMALL).equals(first)
    assert len(solver.__globals__["LOG"]) == 12 + 2 * 3


def test_a_functions_revision_is_the_same_in_every_process(load):
    head = "import config, space.inner, dataclasses, enum, logging\nfrom os import environ\n"
    head += "from random import random\nfrom numpy.random import rand\n"
    head += "NAMES, LOG = {'a', 'b', lambda x: x in {'d', 'e'}}, logging.getLogger()\n"
    head += "@dataclasses.dataclass\nclass Own:\n    k: int = 1\nKind = enum.Enum('Kind', 'A B')\nOWN = Own()"
    load(program("(config, space, environ, random, rand, NAMES, LOG, OWN, Kind.A)", head), True)
    code = "import edited\nfrom binperc.experiments.identity.description import describe_function\n"
    code += "print(*{describe_function(edited.solver).revision for _ in range(2)})"
    printed = {
        subprocess.check_output([sys.executable, "-B", "-c", code], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    }
    assert [len(line.split()) for line in printed] == [1]


def test_a_library_in_any_folder_is_not_sent(load, tmp_path):
    """As `pip install --target` leaves it. The lock can't be pickled."""
    Path("config-1.0.dist-info").mkdir()
    Path("config-1.0.dist-info/RECORD").write_text("config.py,,\nconfig-1.0.dist-info/RECORD,,\n")
    solver = load(program("config.ON", "import config, threading\nconfig.LOCK = threading.Lock()"), True)
    sent = pickled_with_its_modules(solver)
    assert pickle.loads(sent).__globals__["config"] is sys.modules["config"]
    assert pickle.loads(sent) is not solver


def test_new_points_dont_join_the_series_of_an_edited_solver(load):
    bp.sweep("sign", solvers=load(HIDDEN["a file"], True), **SMALL)
    with pytest.warns(UserWarning, match="new series"):
        bp.sweep("sign", solvers=load(HIDDEN["a file"], False), **SMALL | {"alpha": 0.5, "seed": 50})
    assert bp.load_runs("runs.db")["revision"].nunique() == 2


def test_a_solver_that_always_raised_starts_again_once_it_is_mended(load):
    text = program("1 / config.ON", "import config")
    with pytest.warns(UserWarning, match=r"ZeroDivisionError.*edited\.py, line 5"):
        bp.sweep("sign", solvers=load(text, False), **SMALL)
    with pytest.warns(UserWarning, match="new series"):
        assert bp.sweep("sign", solvers=load(text, True), **SMALL)["solved"].all()


def test_errors_whose_cause_is_gone_are_redone_in_their_series(load):
    text = program("1 / (os.environ['SOLVER_IS_ON'] == 'True' or instance.p != 6)")
    for _ in "afresh", "resumed":
        with pytest.warns(UserWarning, match="4 of 12 runs"):
            bp.sweep("sign", solvers=load(text, False), **SMALL)
    assert bp.sweep("sign", solvers=load(text, True), **SMALL)["solved"].all()
    assert len(bp.load_runs("runs.db")) == 12


def test_a_stated_revision_is_believed(load):
    first = bp.sweep("sign", solvers=load(program("True", after="solver.revision = 1"), True), **SMALL)
    assert bp.sweep("sign", solvers=load(program("False", after="solver.revision = 1"), True), **SMALL).equals(first)
    assert set(zip(first["solver"], first["settings"], first["revision"], strict=True)) == {("solver", "{}", "1")}


def logs_its_calls(instance, *, seed, max_iterations):
    CALLS.append(instance.p)
    if instance.p == 8:
        for _ in range(10**4):
            time.sleep(0.001)
    return np.ones(instance.n)


def test_resuming_redoes_one_run_a_cell_and_no_time_out():
    options = SMALL | {"solvers": logs_its_calls, "time_limit": 0.5, "samples": 1}
    assert "time-limit" in set(bp.sweep("sign", **options)["status"])
    bp.sweep("sign", **options | {"alpha": [0.2, 0.3], "samples": 20})
    CALLS.clear()
    bp.sweep("sign", **options)
    assert set(CALLS) == {4, 6}
    assert len(CALLS) <= 4  # two cells, with two statuses at most
    assert len(bp.load_runs("runs.db")) == 41


def test_the_revision_follows_the_source_and_attributes_but_not_comments(load):
    def revision(text):
        return describe_function(load(text, True)).revision

    assert revision(program("1 > 2")) == revision(program("1  >  2", before="# a remark\n\n"))
    edits = [
        program("seed > 2"),
        program("seed < 2"),
        *(program("solver.on", after=f"solver.on = {k}") for k in (0, 1)),
    ]
    assert len(set(map(revision, edits))) == 4


def takes(instance, *, seed, max_iterations, k=0, **others):
    return None


def positional(k, instance, *, seed, max_iterations):
    return None


takes.revision = positional.revision = "1"


class Configured:
    revision = "1"

    def __init__(self, k):
        self.options, self.lock = {"k": k}, threading.Lock()

    def __call__(self, instance, *, seed, max_iterations):
        return None

    def method(self, instance, *, seed, max_iterations):
        return None


class Wrapper:
    def __init__(self, k):
        functools.update_wrapper(self, takes)
        self.k = k

    def __call__(self, instance, **options):
        return takes(instance, k=self.k, **options)


def with_compiled_helper(k):
    helper = numba.njit(lambda: k)
    return partial(takes, k=helper)


def closure(k):
    def solver(instance, *, seed, max_iterations):
        return k and None

    solver.revision = "1"
    return solver


def decorated(k):
    @functools.wraps(takes)
    def wrapper(instance, **options):
        return takes(instance, k=k, **options)

    return wrapper


MAKERS = {
    "NumPy integers": lambda k: partial(takes, k=np.int64(k)),
    "tuples": lambda k: partial(takes, k=(k, 1)),
    "arrays": lambda k: partial(takes, k=np.arange(5000) == 2500 + k),
    "dicts": lambda k: partial(takes, k={"a": {k, "b"}}),
    "functions": lambda k: partial(takes, k=lambda: k),
    "other keywords": lambda k: partial(takes, other=k),
    "positions": lambda k: partial(positional, k),
    "objects": Configured,
    "methods": lambda k: Configured(k).method,
    "wrapping objects": Wrapper,
    "compiled helpers": with_compiled_helper,
    "closures": closure,
    "decorators": decorated,
}


@pytest.mark.parametrize("make", MAKERS.values(), ids=MAKERS)
def test_arguments_tell_solvers_apart_under_one_stated_revision(make):
    for _ in range(2):
        runs = bp.sweep("sign", solvers=[make(k) for k in (1, 2, 3)], **SMALL | {"samples": 1})
    assert len(bp.half_success(runs)) == 3
    assert len(bp.load_runs("runs.db")) == 9
    assert set(runs["revision"]) == {"1"}


def test_solvers_that_the_store_could_not_tell_apart_are_refused():
    solvers = [lambda instance, **_: None, lambda instance, **_: np.ones(instance.n)]
    assert len(bp.sweep("sign", solvers=solvers, **SMALL)) == 24
    for solver in solvers:
        solver.revision = "1"
    with pytest.raises(bp.InputError, match="names them"):
        bp.sweep("sign", solvers=solvers, **SMALL)


def test_modules_reach_a_worker_that_cant_import_them(load):
    solver = load(program("config.ON and space.inner.ON", "import config, space.inner"), True)
    sent = pickled_with_its_modules(solver)
    load("solver = None", False)
    assert pickle.loads(sent)(bp.random_instance("sign", n=11, alpha=0.2), seed=0, max_iterations=9) is not None


def test_a_function_without_source_sweeps_and_resumes_on_a_worker():
    def typed_in():
        variables = {}
        exec(HEAD + program("True"), variables)
        return bp.sweep("sign", solvers=variables["solver"], **SMALL | {"workers": 1})

    first = typed_in()
    assert first["solved"].all()
    assert typed_in().equals(first)
