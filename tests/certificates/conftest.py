import pytest
from mpmath import mp

from binperc.certificates.balls import working_precision
from tests.certificates.references import DIGITS


@pytest.fixture(autouse=True)
def enough_digits_in_mpmath():
    with mp.workdps(DIGITS):
        yield


@pytest.fixture
def in_balls():
    """For tests of the parts. The public calls must set the precision themselves."""
    with working_precision():
        yield
