import json
from pathlib import Path

import numpy as np
from hypothesis import strategies as st

import binperc as bp

DATA = Path(__file__).parent / "data"
ACTIVATIONS = [
    "sign",
    "sign:kappa=0.3",
    "symmetric:1",
    "u-function:0.8",
    "square-wave:1.5",
    "reversed-wedge:1",
    "truncated-square-wave:k=2,gamma=2",
    "steps:-0.3,0.9,1.1",
]


def reference(name):
    """Values from separate prototypes: thresholds on refined grids, and kernels in 300-digit arithmetic."""
    return json.loads((DATA / f"{name}.json").read_text())


@st.composite
def steps(draw, periodic=None):
    is_periodic = draw(st.booleans()) if periodic is None else periodic
    count = draw(st.sampled_from([2, 4] if is_periodic else [1, 2, 3]))
    gaps = draw(st.lists(st.integers(4, 15), min_size=count, max_size=count))
    edges = (draw(st.integers(-12, 2)) + np.cumsum([0, *gaps[:-1]])) / 10
    return bp.Steps(edges.tolist(), last=draw(st.sampled_from([1, -1])), period=sum(gaps) / 10 if is_periodic else None)


def alphabets():
    return st.lists(st.integers(-8, 8), min_size=2, max_size=5, unique=True).map(
        lambda halves: sorted(h / 2 for h in halves)
    )


def all_weights(n):
    return 1.0 - 2 * (np.arange(2**n)[:, None] >> np.arange(n) & 1)


def brute_force(instance):
    """The solutions, by the verifier."""
    return np.array([w for w in all_weights(instance.n) if bp.verify(instance, w)]).reshape(-1, instance.n)


def planted_on(patterns, random, activation="sign"):
    fields = patterns @ random.choice([-1.0, 1.0], patterns.shape[1]) / np.sqrt(patterns.shape[1])
    kept = fields != 0
    labels = np.where(bp.activation(activation).allows(fields[kept]), 1, -1)
    return bp.Instance(patterns=patterns[kept], labels=labels, activation=activation)


def assert_same(first, second):
    assert first.activation == second.activation
    for name in "patterns", "labels", "offsets":
        assert np.array_equal(getattr(first, name), getattr(second, name)), name
