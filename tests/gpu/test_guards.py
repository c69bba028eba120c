"""What happens on a card that is missing, small or wrong, and when "auto" takes one."""

import gc
import subprocess
import sys

import numpy as np
import pytest
from scipy.signal import lfilter

import binperc as bp
from binperc.cli.main import main
from binperc.errors import DeviceError, InputError, TooLargeError, UnsupportedError
from binperc.operators import devices
from binperc.operators.gpu import card as cards
from binperc.operators.gpu.matrix import SPARE_BYTES
from binperc.support import checks
from tests.gpu.emulation import cards_used
from tests.helpers import planted_on

pytestmark = pytest.mark.usefixtures("redrawn")


@pytest.fixture
def instance(redrawn):
    return bp.random_instance("sign", n=203, alpha=0.5)


@pytest.fixture
def all_are_large(monkeypatch):
    for name in "_WORTH_STARTING", "_WORTH_A_STARTED_CARD", "_WORTH_STARTING_TO_VERIFY":
        monkeypatch.setattr(devices, name, 0)


def spoil(monkeypatch, right, wrong):
    source = cards.source()
    assert right in source
    monkeypatch.setattr(cards, "source", lambda: source.replace(right, wrong))


def assert_refused_or_explained(instance, caplog, error, cause):
    """Under "gpu" it is an error. Under "auto" the CPU does the same run, and the cause is given once."""
    with pytest.raises(error, match=cause) as refusal:
        bp.solve(instance, device="gpu")
    assert "\n" not in str(refusal.value)
    runs = [bp.solve(instance, device=device) for device in ("auto", "auto", "cpu")]
    assert all(run.solved and run.device == "cpu" and np.array_equal(run.weights, runs[0].weights) for run in runs)
    (said,) = caplog.messages
    assert said.startswith("running on the CPU")
    assert cause in said


@pytest.mark.parametrize(
    ("right", "wrong", "named"),
    [
        ("(int)rintf(", "(int)(", "products"),
        ("dot4(x.w, m.w,", "dot4(x.w, m.z,", "products"),
        ("if (stop <= 0) return", "if (stop < band) return", "products"),
        ("column < n; column += 2 * WARP", "column + 1 < n; column += 2 * WARP", "exact sums"),
        ("i64 row = first_row + thread_number() / count", "i64 row = thread_number() / count", "columns"),
        ("columns[first + i]] : 0", "first + i] : 0", "copies"),
    ],
)
def test_each_wrong_kernel_fails_the_first_check(
    emulate, monkeypatch, instance, all_are_large, caplog, right, wrong, named
):
    emulate(8e9)
    spoil(monkeypatch, right, wrong)
    assert_refused_or_explained(instance, caplog, DeviceError, f"{named} differ from the CPU's")


def test_kernels_that_do_not_compile(emulate, monkeypatch, instance, all_are_large, caplog):
    emulate(8e9)
    spoil(monkeypatch, "__dp4a", "__unknown")
    assert_refused_or_explained(instance, caplog, DeviceError, "the GPU failed")


def test_a_fault_that_the_first_check_misses_is_found_in_a_verdict(emulate, monkeypatch, instance, all_are_large):
    """The last bit of every other row's sum is wrong, only at this N, and not in the last row."""
    emulate(8e9)
    spoil(monkeypatch, "add_to(out + place, total)", "add_to(out + place, total + (n == 203 && row % 2 && row < 101))")
    vectors = np.random.default_rng(0).choice([-1, 1], (5, 203))
    for call in (
        lambda device: bp.verify(instance, vectors, device=device),
        lambda device: bp.solve(instance, device=device),
        lambda device: bp.verify_collision(instance, *vectors[:2], overlap=0.5, device=device),
    ):
        for device in "gpu", "auto":
            with pytest.raises(DeviceError, match="can't be trusted"):
                call(device)
        call("cpu")
    assert bp.solve(bp.random_instance("sign", n=205, alpha=0.5), device="gpu")


def test_without_a_card(emulate, instance, all_are_large, caplog):
    emulate()
    assert_refused_or_explained(instance, caplog, DeviceError, "no NVIDIA GPU was found")


def test_without_the_extra(emulate, monkeypatch, instance, all_are_large, caplog, capsys):
    monkeypatch.setitem(sys.modules, "cupy", None)
    assert_refused_or_explained(instance, caplog, DeviceError, "CuPy is not installed")
    bp.save_instance(instance, "a.npz")
    assert main(["solve", "a.npz", "--device", "gpu"]) == 2
    assert "pip install 'binperc[gpu]'" in capsys.readouterr().err


def test_with_a_broken_cupy(emulate, monkeypatch, tmp_path, instance, all_are_large, caplog):
    (tmp_path / "cupy.py").write_text("raise ImportError('=====') from OSError('libcuda.so.1 is missing\\nand more')")
    monkeypatch.syspath_prepend(tmp_path)
    assert_refused_or_explained(instance, caplog, DeviceError, "libcuda.so.1 is missing")


@pytest.mark.parametrize(
    ("free", "cause"),
    [
        (0, "memory is full"),
        (10**5, "memory is full"),
        (10**7, "memory is full"),
        (SPARE_BYTES + 10**6, "the int8 copy"),
    ],
)
def test_a_card_without_room(emulate, all_are_large, caplog, free, cause):
    instance = bp.random_instance("sign", n=2001, alpha=0.3)
    emulate(free)
    with pytest.raises(TooLargeError, match=f"{cause}.*the device 'cpu'"):
        bp.solve(instance, device="gpu")
    solution = bp.solve(instance)
    assert (solution.solved, solution.device) == (True, "cpu")
    assert cause in caplog.text


def test_an_instance_that_fits_only_the_card(emulate, monkeypatch):
    def fits_a_megabyte(what, size, *_, **__):
        if size > 10**6:
            raise TooLargeError(f"{what} is too large for this machine")

    emulate(SPARE_BYTES + 10**7)
    monkeypatch.setattr(checks, "fits_in_memory", fits_a_megabyte)
    assert bp.random_instance("sign", n=3000, alpha=1).p == 3000
    with pytest.raises(TooLargeError, match="this machine"):
        bp.random_instance("sign", n=4000, alpha=1)


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_a_search_gives_its_memory_back(emulate, is_interrupted):
    def interrupt(done, _):
        if is_interrupted and done == 25:
            raise KeyboardInterrupt

    runtime, instance = emulate(8e9).cuda.runtime, bp.random_instance("sign", n=1001, alpha=0.6)
    gc.disable()
    try:
        result = bp.solve(instance, device="gpu", progress=interrupt)
    except KeyboardInterrupt as error:
        result = error  # with its traceback, as a notebook keeps it
    finally:
        free, total = runtime.memGetInfo()
        gc.enable()
    assert isinstance(result, KeyboardInterrupt) == is_interrupted
    assert free == total


def test_the_users_card_is_taken_and_stays_chosen(emulate, instance):
    runtime = emulate(8e9, 8e9).cuda.runtime
    runtime.setDevice(1)
    assert bp.solve(instance, device="gpu")
    assert {number for _, number in cards_used()} == {1}
    assert runtime.getDevice() == 1


def test_iterations_in_float_stay_on_the_cpu(emulate, instance, all_are_large, caplog):
    emulate(8e9)
    for solver in bp.Cooling(precision="float"), bp.RAMP(), bp.SimulatedAnnealing(), lambda instance, **_: None:
        with pytest.raises(UnsupportedError, match="only message passing in int8"):
            bp.solve(instance, solver=solver, device="gpu")
        assert bp.solve(instance, solver=solver, max_iterations=5).device == "cpu"
    assert not cards_used()
    assert not caplog.messages


@pytest.mark.parametrize("kind", ["uneven", "correlated"])
def test_patterns_that_need_float(emulate, all_are_large, kind):
    emulate(8e9)
    random = np.random.default_rng(0)
    normals = random.normal(size=(100, 301))
    patterns = normals * np.exp(random.normal(size=301)) if kind == "uneven" else lfilter([1], [1, -0.9], normals)
    instance = planted_on(patterns, random)
    with pytest.raises(UnsupportedError, match="need iterations in float"):
        bp.solve(instance, device="gpu")
    by_default, advised = bp.solve(instance), bp.solve(instance, device="gpu", solver=bp.Cooling(precision="int8"))
    assert (by_default.solved, by_default.device, by_default.precision) == (True, "cpu", "float")
    assert advised.device == "gpu"


def test_an_alphabet_that_is_too_fine_for_int8(emulate):
    emulate(8e9)
    with pytest.raises(UnsupportedError, match="need iterations in float"):
        bp.solve(bp.random_instance("sign", n=101, alpha=0.3, alphabet=[-1, 0.99, 1]), device="gpu")


def test_auto_goes_by_size_and_by_whether_a_card_has_started(emulate, monkeypatch, caplog):
    def device_at(n):
        return bp.solve(bp.random_instance("sign", n=n, alpha=0.5)).device

    emulate(8e9)
    monkeypatch.setattr(devices, "_WORTH_STARTING", 300 * 150)
    monkeypatch.setattr(devices, "_WORTH_A_STARTED_CARD", 200 * 100)
    assert [device_at(n) for n in (298, 300, 200, 198)] == ["cpu", "gpu", "gpu", "cpu"]
    assert not caplog.messages


def test_a_small_job_does_not_import_cupy(emulate):
    emulate(8e9)
    script = """if True:
        import sys, binperc as bp
        instance = bp.random_instance("sign", n=201, alpha=0.3, planted=True)
        assert bp.verify(instance, bp.solve(instance, max_iterations=30).weights)
        assert "cupy" not in sys.modules
        import cupy
    """
    subprocess.run([sys.executable, "-c", script], check=True)


def test_an_unknown_device(instance):
    for call in bp.solve, bp.sample_solutions, lambda each, device: bp.verify(each, np.ones(203), device=device):
        with pytest.raises(InputError, match="auto, cpu, gpu"):
            call(instance, device="cuda")
