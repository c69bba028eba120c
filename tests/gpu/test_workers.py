"""How workers share the cards."""

import json
import os
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest

from binperc.errors import DeviceError, TooLargeError
from binperc.operators.devices import cards_for_workers, on_own_card, use_card
from binperc.operators.gpu.check import ready_card

GIGABYTE = (31_250, 32_000)  # a matrix


@pytest.mark.parametrize(
    ("gigabytes", "numbers"),
    [
        ([80], [0, 0]),
        ([80, 80, 80], [0, 1, 2, 0, 1, 2]),
        ([8, 9], [0, 1, 1]),  # two need 8.4, with their copies
        ([2.3, 2.1, 0, 80], [0, 3, 3]),  # one alone needs 2.2
    ],
)
def test_local_workers_are_as_many_as_fit(emulate, gigabytes, numbers):
    emulate(*(1e9 * each for each in gigabytes))
    assert cards_for_workers(GIGABYTE, "gpu") == cards_for_workers(GIGABYTE, "auto") == numbers
    assert cards_for_workers(GIGABYTE, "cpu") == cards_for_workers((1000, 1000), "auto") == []


def test_an_exclusive_card_has_one_worker_and_is_left_free_for_it(emulate, monkeypatch):
    monkeypatch.delattr(emulate(80e9, 80e9, exclusive=True).cuda.runtime, "setDevice")
    assert cards_for_workers(GIGABYTE, "gpu") == [0, 1]


@pytest.mark.parametrize(
    ("sizes", "error", "cause"), [([], DeviceError, "no NVIDIA GPU"), ([2e9], TooLargeError, "the largest instance")]
)
def test_workers_without_a_card_that_will_do(emulate, caplog, sizes, error, cause):
    emulate(*sizes)
    with pytest.raises(error, match=cause):
        cards_for_workers(GIGABYTE, "gpu")
    with pytest.raises(error, match=cause), on_own_card(GIGABYTE, "gpu"):
        pass
    assert cards_for_workers(GIGABYTE, "auto") == []
    with on_own_card(GIGABYTE, "auto") as device:
        assert device == "cpu"
    assert cause in caplog.text


def test_all_threads_of_a_worker_take_its_card(emulate):
    emulate(8e9, 8e9)
    use_card(1)
    numbers = []
    thread = threading.Thread(target=lambda: numbers.append(ready_card().number))
    thread.start()
    thread.join()
    assert numbers == [1]


def test_the_threads_of_a_clusters_worker_take_turns(emulate):
    def enter(device):
        with on_own_card(GIGABYTE, device):
            entered.append(device)

    emulate(80e9)
    entered, (on_gpu, on_cpu) = [], (threading.Thread(target=enter, args=[device]) for device in ("gpu", "cpu"))
    with on_own_card(GIGABYTE, "gpu"):
        on_gpu.start()
        on_cpu.start()
        on_cpu.join()
        on_gpu.join(0.2)
        assert entered == ["cpu"]
    on_gpu.join()
    assert entered == ["cpu", "gpu"]


# It imports once, and forks a worker for each line: the cards that this one sees, and its device.
WORKERS = f"""if True:
    import json, os, sys
    from binperc.errors import DeviceError
    from binperc.operators.devices import on_own_card
    from binperc.operators.gpu.runtime import current_card

    the_end, held = os.pipe()
    for line in sys.stdin:
        visible, device = line.split()
        if os.fork() == 0:
            os.close(held)
            os.environ["CUDA_VISIBLE_DEVICES"] = visible
            try:
                with on_own_card({GIGABYTE}, device) as device:
                    answer = "cpu" if device == "cpu" else int(visible.split(",")[current_card()])
            except DeviceError as error:
                answer = str(error)
            print(json.dumps(answer), flush=True)
            os.read(the_end, 1)
            os._exit(0)
    os.close(held)
    try:
        while os.wait():
            pass
    except ChildProcessError:
        pass
"""


def cards_of_workers(*workers):
    """They start one after the other, and all end together."""
    options = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", WORKERS], **options) as process:
        answers = []
        for worker in workers:
            print(worker, file=process.stdin, flush=True)
            answers.append(json.loads(process.stdout.readline()))
    return answers


def test_a_clusters_workers_spread_over_the_cards_that_they_see(emulate):
    emulate(80e9, 9e9, 80e9)
    by_hand = cards_of_workers(*["0,1 auto"] * 5, "2 auto", "2,0 auto", "2 gpu", "1 gpu")
    assert by_hand[:-1] == [0, 1, 0, 1, "cpu", 2, 2, 2]
    assert by_hand[-1].startswith("this is worker 3 on a GPU that serves 2")
    assert cards_of_workers("1 auto", "0 auto") == [1, 0]  # the earlier ones have left their places


def test_a_folder_for_locks_that_cannot_be_made(emulate):
    emulate(80e9)
    (Path(tempfile.gettempdir()) / f"binperc-cards-{os.getuid()}").touch()
    with pytest.raises(DeviceError, match="set TMPDIR"), on_own_card(GIGABYTE, "gpu"):
        pass
