"""The fixture `emulate`, which gives this process, and the workers that it starts, emulated cards."""

import importlib
import os
import shlex
import shutil
import sys
import tempfile
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import pytest

from binperc.operators import devices
from binperc.operators.gpu import check, runtime, sharing

FOLDER = Path(__file__).parent / "emulated"
COMPILER = os.environ.get("CXX", "c++")


def cupy_modules():
    return [name for name in sys.modules if name.partition(".")[0] == "cupy"]


@contextmanager
def unstarted(monkeypatch):
    """As a process that has never used a card. A CuPy that it has loaded comes back afterwards."""
    monkeypatch.setattr(check, "_checked", {})
    monkeypatch.setattr(runtime, "_assigned", None)
    monkeypatch.setattr(sharing, "_claim", cache(sharing._claim.__wrapped__))
    devices.say_why_the_cpu.cache_clear()
    loaded = {name: sys.modules.pop(name) for name in cupy_modules()}
    yield
    monkeypatch.undo()  # now, or a test that has hidden the emulated CuPy would bring it back
    for name in cupy_modules():
        del sys.modules[name]
    sys.modules.update(loaded)


@pytest.fixture
def emulate(monkeypatch, tmp_path_factory):
    """`emulate(8e9, 2e9)` gives two cards with so many bytes free, and `emulate()` a CuPy without a card.

    It returns that CuPy.
    """
    if sys.platform == "win32" or shutil.which(shlex.split(COMPILER)[0]) is None:
        pytest.skip(f"the emulated card needs a C++ compiler that takes GCC's options, and {COMPILER} is not found")
    folder = tmp_path_factory.getbasetemp() / "emulated"
    folder.mkdir(exist_ok=True)
    (folder / "used").write_text("")
    locks = str(tmp_path_factory.mktemp("locks"))  # so that the workers of other tests claim none of these cards
    monkeypatch.setenv("TMPDIR", locks)
    monkeypatch.setattr(tempfile, "tempdir", locks)
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)

    def start(*free_bytes, exclusive=False):
        monkeypatch.setenv("EMULATED_CARDS", ",".join(str(int(size)) for size in free_bytes))
        monkeypatch.setenv("EMULATED_FOLDER", str(folder))
        monkeypatch.setenv("CXX", COMPILER)
        monkeypatch.setenv("PYTHONPATH", str(FOLDER), prepend=os.pathsep)
        if exclusive:
            monkeypatch.setenv("EMULATED_EXCLUSIVE", "1")
        monkeypatch.syspath_prepend(FOLDER)
        return importlib.import_module("cupy")

    with unstarted(monkeypatch):
        yield start


def cards_used():
    """Since `emulate`: (process id, card) for each process that has launched a kernel."""
    lines = (Path(os.environ["EMULATED_FOLDER"]) / "used").read_text().splitlines()
    return {tuple(map(int, line.split())) for line in lines}
