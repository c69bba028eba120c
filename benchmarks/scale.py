"""Drawing, solving and verifying as N grows: sign, α = 0.5, all cores. It needs 6 GB and a minute."""

import json
import sys

import common

import binperc as bp


def measure(n):
    def job(size):
        instance = bp.random_instance("sign", n=size, alpha=0.5, seed=1)
        assert bp.verify(instance, bp.solve(instance).weights)

    bp.solve(bp.random_instance("sign", n=100, alpha=1), max_iterations=3)  # load the compiled code
    before = common.peak_gigabytes()
    return common.best_of([lambda: job(n)], 1 if n > 50_000 else 2)[0], common.peak_gigabytes(), before


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(measure(int(sys.argv[1]))))
        sys.exit()
    common.table("N", "seconds", "peak GB", "time/N², relative", "added memory/N², relative")
    first = None
    for n in 4000, 10_000, 20_000, 40_000, 100_000:
        time, peak, idle = common.in_a_new_process(__file__, n)
        first = first or (time / n**2, (peak - idle) / n**2)
        common.row(f"{n:,}", time, peak, time / n**2 / first[0], (peak - idle) / n**2 / first[1])
