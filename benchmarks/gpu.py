"""A GPU against the CPU, and against an earlier commit on one thread.

    python benchmarks/gpu.py COMMIT [PART...] [--shrink K]

COMMIT may be the folder of another checkout too. --shrink divides every N by K, for a small card or a trial. At full
size it needs a card of 80 GB, and most of its time goes into the CPU's runs. The part "rounding" needs no card.
"""

import argparse
import hashlib
import json
import sys
import time
from pathlib import Path

import common
import numpy as np

import binperc as bp

ROOT = Path(__file__).parents[1]
SEED = 5000  # no solver was tuned on these
REPEATS = 20  # of a kernel, between two readings of the clock

# Each thread reads 16 bytes at a time, from places `stride` apart. The test keeps the compiler from dropping the loads.
BARE_READ = """
typedef long long i64;
extern "C" __global__ void bare_read(const int4* __restrict__ bytes, i64 chunks, i64 stride, int* out) {
    int seen = 0;
#pragma unroll 4
    for (i64 place = (i64)blockIdx.x * blockDim.x + threadIdx.x; place < chunks; place += stride) {
        int4 x = bytes[place];
        seen ^= x.x ^ x.y ^ x.z ^ x.w;
    }
    if (seen == 123456789) *out = seen;
}
"""


# These run in a new process, on either commit. `where` has no `device` for one that doesn't know it.


def timed_run(spec, n, alpha, **where):
    """Drawing, solving and verifying, once the compiled code is loaded and the card has been started."""
    verifying = {name: value for name, value in where.items() if name == "device"}
    bp.solve(bp.random_instance(spec, n=300, alpha=1.0), max_iterations=200, **where)
    for size, budget in (min(n, 13_000), 150), (n, None):  # the first is redrawn too, which has code of its own
        began = time.perf_counter()
        instance = bp.random_instance(spec, n=size, alpha=alpha, seed=SEED, threads=where.get("threads"))
        solution = bp.solve(instance, max_iterations=budget, **where)
        to_solve = time.perf_counter() - began
    is_verified = bp.verify(instance, solution.weights, **verifying).solved
    return {
        "to solve": to_solve,
        "to verify": time.perf_counter() - began,
        "solved": is_verified,
        "iterations": solution.iterations,
        "digest": hashlib.sha256(solution.weights.tobytes() + solution.magnetizations.tobytes()).hexdigest(),
    }


def violated_rows(spec, n, alpha, seed):
    """Before the repair and after it. This budget ends with a fresh schedule of 300 iterations."""
    instance = bp.random_instance(spec, n=n, alpha=alpha, seed=seed)
    solution = bp.solve(instance, max_iterations=450)
    return bp.verify(instance, np.where(solution.magnetizations < 0, -1, 1)).violations, solution.violations


def on(source, job, *arguments, **options):
    call = json.dumps([job.__name__, arguments, options])
    return common.in_a_new_process(__file__, "--call", call, **({"PYTHONPATH": str(source)} if source else {}))


def runs(earlier, shrink):
    common.table(
        *("To draw and solve", "iterations", "solved", "the CPU's run, to the bit"),
        *("GPU, s", "one thread, s", "all cores, s", "earlier commit, s", "times sooner than that"),
    )
    cases = ("sign", 4000, 0.745), ("sign", 16_000, 0.745), ("square-wave:1", 16_000, 0.46), ("sign", 64_000, 0.72)
    for spec, n, alpha in cases:
        case = spec, n // shrink, alpha
        gpu = on(None, timed_run, *case, device="gpu")
        one, every = (on(None, timed_run, *case, device="cpu", threads=threads) for threads in (1, None))
        before = on(earlier, timed_run, *case, threads=1)
        is_same = gpu["digest"] == one["digest"] == every["digest"]
        times = [each["to solve"] for each in (gpu, one, every, before)]
        sooner = times[-1] / times[0] if before["solved"] else "it failed"
        common.row(title(*case), gpu["iterations"], gpu["solved"], is_same, *times, sooner)


def products(_, shrink):
    common.table(
        *("N, at α = 0.75", "a bare read, ms", "A·m", "Aᵀg", "both, in bare reads"),
        *("both in float32 by cuBLAS, ms", "times sooner than that"),
    )
    for n in 4000 // shrink, 16_000 // shrink, 64_000 // shrink:
        read, by_row, by_column, in_float = milliseconds_of_products(round(0.75 * n), n)
        both = by_row + by_column
        common.row(f"{n:,}", read, by_row, by_column, both / read, in_float, in_float / both)


def milliseconds_of_products(p, n):
    import cupy

    from binperc.operators.gpu.check import ready_card
    from binperc.operators.gpu.drawn import DrawnOnCard
    from binperc.operators.gpu.matrix import GpuMatrix
    from binperc.operators.patterns import DrawnPatterns

    def least(*actions):
        def repeated(action):
            for _ in range(REPEATS):
                action()
            cupy.cuda.runtime.deviceSynchronize()

        return 1000 * min(common.best_of([lambda each=each: repeated(each) for each in actions], 4)) / REPEATS

    card, random = ready_card(), np.random.default_rng(SEED)
    matrix = GpuMatrix((p, n), 1.0, card)
    matrix.draw(DrawnOnCard(card, DrawnPatterns(np.full(p, SEED, np.uint64), n, "gaussian")))
    with card.at_work():
        vector = card.copy_of(random.integers(-127, 128, matrix.new_vectors(1).shape, np.int8))
        factors = card.copy_of(random.integers(-32767, 32768, (1, p), np.int16))
        by_row, by_column = least(lambda: matrix.row_products(vector)), least(lambda: matrix.column_sums(factors))
        matrix.free()

        chunks, kernel = p * n // 16, cupy.RawModule(code=BARE_READ).get_function("bare_read")
        plain, out = cupy.zeros((16 * chunks,), np.int8), cupy.zeros((1,), np.int32)
        grids = [-(-chunks // (256 * loads)) for loads in (1, 4, 16, 64)]  # the best layout counts
        launches = [((grid,), (256,), (plain, np.int64(chunks), np.int64(256 * grid), out)) for grid in grids]
        read = least(*(lambda launch=launch: kernel(*launch) for launch in launches))

        floats, m, g = (cupy.zeros(shape, np.float32) for shape in ((p, n), (n,), (p,)))
        return read, by_row, by_column, least(lambda: (cupy.dot(floats, m), cupy.dot(g, floats)))


def largest(_, shrink):
    common.table("On the GPU", "iterations", "solved", "seconds to draw, solve and verify")
    case = "sign", 256_000 // shrink, 0.72
    run = on(None, timed_run, *case, device="gpu")
    common.row(title(*case), run["iterations"], run["solved"], run["to verify"])


def near_the_edge(_, shrink):
    common.table("On the GPU, with 5000 iterations", "solved", "violated rows", "mean seconds")
    spec, n, alpha = case = "square-wave:1", 64_000 // shrink, 0.484
    found = bp.sweep(spec, n=n, alpha=alpha, samples=5, seed=SEED, max_iterations=5000, device="gpu", workers=1)
    common.row(title(*case), f"{found['solved'].sum()} of 5", found["violations"].tolist(), found["seconds"].mean())


def reach(_, shrink):
    specs = "sign", "square-wave:1"
    common.table("Half of 6 runs succeed, with 2000 iterations: N", *specs)
    for n in 32_000 // shrink, 64_000 // shrink:
        found = (bp.sweep(spec, n=n, alpha="edge", samples=6, seed=SEED, device="gpu") for spec in specs)
        halves = (bp.half_success(each).iloc[0] for each in found)
        common.row(f"{n:,}", *(f"{half.alpha_half:.3f} ({half.low:.3f}–{half.high:.3f})" for half in halves))


def rounding(earlier, shrink):
    common.table("Violated rows before and after the repair", "earlier commit", "now", "the share that is left before")
    for case in ("sign", 64_000 // shrink, 0.748), ("square-wave:1", 64_000 // shrink, 0.465):
        before, now = ([on(source, violated_rows, *case, SEED + k) for k in range(2)] for source in (earlier, None))
        shown = (", ".join(f"{cooled} → {repaired}" for cooled, repaired in each) for each in (before, now))
        common.row(title(*case), *shown, sum(each[0] for each in now) / max(sum(each[0] for each in before), 1))


def title(spec, n, alpha):
    return f"{spec}, N = {n:,}, α = {alpha}"


# "products" comes last, since this process keeps its memory on the card.
PARTS = {part.__name__: part for part in (runs, largest, near_the_edge, reach, rounding, products)}


def name_of_the_card():
    from binperc.operators.gpu.runtime import current_card, load_cupy

    cupy = load_cupy()
    return f"{cupy.cuda.runtime.getDeviceProperties(current_card())['name'].decode()}, CuPy {cupy.__version__}"


def main():
    parser = argparse.ArgumentParser(usage=f"{__doc__}The parts are {', '.join(PARTS)}.")
    parser.add_argument("commit")
    parser.add_argument("parts", nargs="*")
    parser.add_argument("--shrink", type=int, default=1)
    asked = parser.parse_args()
    if unknown := set(asked.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)!r}")
    parts = [part for name, part in PARTS.items() if name in (asked.parts or PARTS)]
    try:
        print("The GPU:", "any, or none" if parts == [rounding] else name_of_the_card())
    except bp.DeviceError as error:
        sys.exit(str(error))
    with common.source_of(asked.commit) as earlier:
        for part in parts:
            part(earlier, asked.shrink)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        name, arguments, options = json.loads(sys.argv[2])
        print(json.dumps(globals()[name](*arguments, **options)))
    else:
        main()
