import pytest

from binperc.errors import DeviceError
from binperc.model import drawing
from binperc.operators.gpu.runtime import count_cards
from tests.gpu.emulation import emulate  # noqa: F401


@pytest.fixture(params=["emulated", "real"])
def card(request):
    """A real card that fails its check fails the test: only a missing one skips it."""
    if request.param == "emulated":
        request.getfixturevalue("emulate")(8e9)
        return
    try:
        count_cards()
    except DeviceError as error:
        pytest.skip(str(error))


@pytest.fixture
def redrawn(monkeypatch):
    """Small instances keep no matrix, as large ones don't, so the card draws it and takes the exact sums."""
    monkeypatch.setattr(drawing, "_MOST_STORED_ENTRIES", -1)
