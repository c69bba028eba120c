import pytest

from binperc.experiments.pools import open_pool
from binperc.experiments.store import open_store
from binperc.reports.papers.simulator import REDUCED, Simulator, Size
from binperc.support.progress import no_progress


@pytest.fixture(scope="module")
def tiny_simulator(tmp_path_factory):
    with (
        pytest.MonkeyPatch.context() as patch,
        open_pool(0, None) as pool,
        open_store(tmp_path_factory.mktemp("reproduced") / "runs.db", create=True) as store,
    ):
        for name in REDUCED:
            patch.setitem(REDUCED, name, Size(n=60, samples=2, least_rate=0.016))
        yield Simulator(store, pool, full=False, samples=None, progress=lambda _: no_progress)
