"""The solvers in plain NumPy, written from their equations, with their constants spelled out."""

import numpy as np

from binperc.model.activations import allowed_set
from binperc.model.channel import HARD
from binperc.solvers.message_passing.aim import Aim
from binperc.solvers.message_passing.own_labels import slope_grid
from binperc.support.streams import stream_key


def stream(seed):
    return np.random.default_rng(stream_key(seed, "solver", 0))


def offsets_of(instance):
    return np.zeros(instance.p) if instance.offsets is None else instance.offsets


def answer(instance, omega, variance, aim):
    """g and g′ from the channel itself. Caution goes by a label's typical σ; mirror images share one."""
    are_mirrored = allowed_set(instance.activation, 1).mirrored() == allowed_set(instance.activation, -1)
    g, slope = np.empty((2, instance.p))
    for label in 1, -1:
        if (rows := instance.labels == label).any():
            allowed = allowed_set(instance.activation, label).shrunk(aim.margin)
            sigma = np.sqrt(variance[rows | are_mirrored].mean())
            allowed = allowed.shrunk(min(aim.caution * sigma, 0.4 * allowed.narrowest_interval))
            _, g[rows], slope[rows] = aim.channel.kernel(allowed, omega[rows], np.sqrt(variance[rows]))
    return g, slope


def floored(stiffness, aim):
    return stiffness if aim.channel.floor else np.maximum(stiffness, 0)


class Float:
    """Benedetti et al., eq. 152 to 156."""

    def __init__(self, instance):
        self.instance, self.a, self.g = instance, instance.patterns / np.sqrt(instance.n), 0.0

    def __call__(self, m, aim):
        a = self.a
        variance = np.maximum(a**2 @ (1 - m * m), (a**2).mean(axis=1))
        self.g, slope = answer(self.instance, a @ m - variance * self.g - offsets_of(self.instance), variance, aim)
        return floored(-slope @ a**2, aim) * m + self.g @ a


class Int8:
    """For entries of size 1: the same with one V, on bytes, with g from a table and rounded to 16 bits.

    The rows see m through its changes, each rounded to a byte.
    """

    def __init__(self, instance):
        self.instance, self.g, self.seen = instance, 0.0, 0.0
        steps = np.rint(instance.patterns.astype(np.float32) * np.float32(127 / 4)).clip(-127, 127)
        self.a = steps.astype(float) * (4 / 127) / np.sqrt(instance.n)

    def __call__(self, m, aim):
        instance, offsets, unit = self.instance, offsets_of(self.instance), np.abs(m - self.seen).max() / 127
        self.seen = self.seen + np.rint((m - self.seen) / unit) * unit
        variance = max(1 - np.mean(m * m), 1 / instance.n) + 9 * (4 / 127) ** 2 / 12
        omega = self.a @ self.seen - variance * self.g - offsets
        table = slope_grid(instance.activation, aim, variance, 7 + np.abs(offsets).max())
        place, cells = (omega - table.start) * table.cells_per_unit, table.values.shape[1] - 1
        place = place % cells if table.periodic else place
        cell, side = np.floor(place).clip(0, cells - 1).astype(int), (instance.labels > 0).astype(int)
        rise = table.values[side, cell + 1] - table.values[side, cell]
        g = table.values[side, cell] + rise * (place - cell)
        self.g = np.rint(g / table.largest * 32767).clip(-32767, 32767) * table.largest / 32767
        return floored(-rise.sum() * table.cells_per_unit / instance.n, aim) * m + self.g @ self.a


class WithRemedies:
    """Rows scaled to size 1, one strong direction as a real variable z = r·w, and damping."""

    def __init__(self, instance):
        self.instance, self.sizes = instance, np.sqrt(np.mean(instance.patterns**2, axis=1))
        a = instance.patterns / self.sizes[:, None] / np.sqrt(instance.n)
        column_sizes = np.sqrt(np.mean(a**2, axis=0))
        left, values, right = np.linalg.svd(a / column_sizes)
        self.left, self.right = left[:, 0] * values[0], right[0] * column_sizes
        self.a = a - np.outer(self.left, self.right)
        self.kept = self.g = self.slope = self.m = self.z = self.g_z = self.field_z = self.stiffness_z = 0.0

    def __call__(self, m, aim):
        a, left, right, sizes, kept = self.a, self.left, self.right, self.sizes, self.kept
        variance_z = right**2 @ (1 - m * m)
        omega_z = right @ m - variance_z * self.g_z
        spread = 1 / (1 / variance_z + self.stiffness_z)
        z = spread * (omega_z / variance_z + self.field_z)
        variance = np.maximum(a**2 @ (1 - m * m) + left**2 * spread, 1 / len(m))
        omega = a @ m + left * z - variance * self.g
        g, slope = answer(self.instance, omega * sizes, variance * sizes**2, aim)

        new = g * sizes, slope * sizes**2, m, z
        old = self.g, self.slope, self.m, self.z
        self.g, self.slope, self.m, self.z = ((1 - kept) * x + kept * y for x, y in zip(new, old, strict=True))
        self.kept, self.stiffness_z = 0.7, max(-self.slope @ left**2, 0)
        self.field_z = self.stiffness_z * self.z + self.g @ left
        spread = 1 / (1 / variance_z + self.stiffness_z)
        self.g_z = (spread * (omega_z / variance_z + self.field_z) - omega_z) / variance_z
        stiffness = -self.slope @ a**2 + right**2 * (1 - spread / variance_z) / variance_z
        return floored(stiffness, aim) * self.m + self.g @ a + right * self.g_z


def ramp(iteration, h, rate, length):
    for t in range(1, length + 1):
        h = iteration(np.tanh(h), Aim()) + rate * t * h
    return np.tanh(h)


def cooling(iteration, h, length, channel=HARD, caution=0.35):
    """One schedule of at most 30 steps: the last magnetizations, and each iteration's ρ."""
    first, last, rho, rhos, t = 0.95, 16 / len(h), 1.0, [], 0
    targets, variance = first * (last / first) ** ((np.arange(length + 1) / length) ** 1.3), first
    while t < length:
        target = targets[t := t + 1]
        cavity = iteration(np.tanh(h), Aim(channel, caution=min(caution, 0.2) if target > 0.5 else caution))
        for _ in range(2):
            m = np.tanh(cavity + rho * h)
            if abs(excess := np.mean(1 - m * m) - target) < 0.002 * target:
                break
            rho = np.clip(rho + np.clip(excess / max(2 * np.mean(m * (1 - m * m) * h), 1e-9), -0.3, 0.3), 0, 2)
        h = cavity + rho * h
        rhos.append(rho)
        before, variance = variance, np.mean(1 - np.tanh(h) ** 2)
        if variance < 0.9 * target and abs(variance - before) < variance / length:  # it has settled ahead of the path
            t = max(t, min(np.count_nonzero(targets > max(variance / 0.9, 0.5 * (target > 0.5))) - 1, length - 4))
    return np.tanh(h), rhos


def annealing(instance, random, betas, couplings, replicas):
    """For sign and ±1 patterns: the mean of the replicas."""
    rows = instance.patterns * instance.labels[:, None]
    weights = np.tile(np.sign(random.normal(size=instance.n)), (replicas, 1))

    def energy(w):
        return np.maximum(1e-4 - rows @ w / 2, 0).sum()

    for beta, coupling in zip(betas, couplings, strict=True):
        for w in weights:
            allowances = random.standard_exponential(instance.n)
            for i in random.permutation(instance.n):
                before = beta * energy(w) - np.log(np.cosh(coupling * weights[:, i].sum()))
                w[i] = -w[i]
                if beta * energy(w) - np.log(np.cosh(coupling * weights[:, i].sum())) - before >= allowances[i]:
                    w[i] = -w[i]
    return weights.mean(axis=0)


def sbpi(instance, random, passes):
    """For sign and ±1 patterns."""
    rows, states = instance.patterns * instance.labels[:, None], random.normal(size=instance.n)
    for _ in range(passes):
        order, may_strengthen = random.permutation(instance.p), random.random(instance.p) < 0.3
        for row in order:
            if (stability := rows[row] @ np.sign(states)) <= 0:
                states = states + rows[row]
            elif stability <= 2 and may_strengthen[row]:
                states = np.where(rows[row] * states > 0, states + rows[row], states)
    return np.sign(states)
