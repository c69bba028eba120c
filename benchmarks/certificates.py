"""CPU seconds to certify each claim, search included, and to check it again. About half a minute."""

import time

import common

import binperc as bp

SPECS = [
    "sign",
    "sign:0.5",
    "symmetric:1",
    "square-wave:1.5",
    "square-wave:0.6",
    "square-wave:0.1",
    "steps:-0.3,0.9,1.1",
    "truncated-square-wave:k=10,gamma=2",
]
CLAIMS = [("annealed_capacity", None), ("capacity", None), ("solutions_exist", None), ("teacher_threshold", None)]
CLAIMS += [("overlap_gap", clones) for clones in (2, 4, 14)]


def measured(spec, claim, clones):
    """The bound that a theorem uses, the width, and the two times."""
    began = time.process_time()
    try:
        found = bp.certify(spec, claim, clones=clones)
    except (bp.NotProvedError, bp.UnsupportedError):
        return "refused", "", "", ""
    between = time.process_time()
    bp.check_certificate(found)
    bound = found.low if claim == "solutions_exist" else found.high
    return str(bound), f"{found.high - found.low:.0e}", between - began, time.process_time() - between


if __name__ == "__main__":
    bp.certify("symmetric:2", "overlap_gap", clones=2)  # loads the modules
    common.table("activation", "claim", "bound", "width", "certify", "check")
    for spec in SPECS:
        for claim, clones in CLAIMS:
            common.row(spec, claim + (f", m = {clones}" if clones else ""), *measured(spec, claim, clones))
