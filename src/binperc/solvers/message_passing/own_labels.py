"""The usual rule: each row asks for its own label, and answers with g = ∂ log K/∂ω for the channel K."""

import math
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from binperc.model.activations import Activation, allowed_set
from binperc.model.instance import Instance, alphabet_of
from binperc.operators.int8.lookup import SlopeGrid
from binperc.operators.passes import Table
from binperc.operators.properties import MatrixProperties
from binperc.solvers.message_passing.aim import Aim
from binperc.support.arrays import Floats, Indices
from binperc.support.compiled import compiled_step

FIELD_REACH = 7.0  # standard deviations of a field that a table covers
_NORM_GROWTH = 1.25  # of the weights' size, from random ones to a solution, if their norm is free
_VARIANCES_PER_E_FOLD = 8  # tables between these are off by 0.3% at most, far less than V varies between rows
_CELLS_PER_SIGMA = 6
_FEWEST_CELLS, _MOST_CELLS = 128, 2048


class OwnLabels:
    vectors = 1

    def __init__(self, instance: Instance, properties: MatrixProperties) -> None:
        self._instance, self._properties = instance, properties
        farthest_offset = 0.0 if instance.offsets is None else float(np.abs(instance.offsets).max(initial=0))
        alphabet = alphabet_of(instance)
        size = min(alphabet.largest, _NORM_GROWTH * math.sqrt(alphabet.mean_square))
        self._reach = FIELD_REACH * properties.scale * size + farthest_offset

    def table(self, variances: Floats, aim: Aim) -> Table:
        grid = slope_grid(self._instance.activation, aim, variances.item(), self._reach)
        return grid.for_rows(self._instance.labels)

    def slopes(self, omega: Floats, variances: Floats, aim: Aim) -> tuple[Floats, Floats]:
        g, g_slope = np.empty((2, *omega.shape))
        mirrored, sigma = self._mirror * omega[0], np.sqrt(variances[0])
        for label, rows in self._groups:
            allowed = aim.working_set(self._instance.activation, label, math.sqrt(np.square(sigma[rows]).mean()))
            _, g[0, rows], g_slope[0, rows] = aim.channel.kernel(allowed, mirrored[rows], sigma[rows])
        return self._mirror * g, g_slope

    @cached_property
    def _mirror(self) -> Floats:
        """Where the two labels' sets are mirror images, one call of the kernel serves both."""
        negative, positive = (allowed_set(self._instance.activation, label) for label in (-1, 1))
        return self._instance.labels if negative == positive.mirrored() else np.ones(self._instance.p)

    @cached_property
    def _groups(self) -> list[tuple[int, Indices]]:
        """Rows share a shrunk set if they have one label and roughly one size."""
        labels, properties = self._instance.labels * self._mirror, self._properties
        size_class = np.rint(np.log2(properties.row_sizes / properties.scale) / 2)  # a factor of 4 wide
        return [
            (label, np.flatnonzero((labels == label) & (size_class == size)))
            for label in (-1, 1)
            for size in np.unique(size_class[labels == label])
        ]


class _Exact(NamedTuple):
    variance: float  # V, without the channel's blur
    shape: Floats  # g/largest
    largest: float


def slope_grid(activation: Activation, aim: Aim, variance: float, reach: float) -> SlopeGrid:
    """g for |ω| up to `reach`, interpolated between two exact grids that iterations, and runs, share.

    Its size is interpolated geometrically: for a fine square wave it falls exponentially with V.
    """
    step = math.floor(math.log(variance) * _VARIANCES_PER_E_FOLD)
    lower, upper, span, is_periodic = _neighbours(activation, aim, step, reach)
    share = (variance - lower.variance) / (upper.variance - lower.variance)
    largest = lower.largest ** (1 - share) * upper.largest**share
    values = _mixed(largest * (1 - share), lower.shape, largest * share, upper.shape)
    return SlopeGrid(values, -span / 2, (values.shape[1] - 1) / span, is_periodic, largest)


@compiled_step
def _mixed(a: float, x: Floats, b: float, y: Floats) -> Floats:
    out = np.empty_like(x)
    for label in range(2):
        for i in range(x.shape[1]):
            out[label, i] = a * x[label, i] + b * y[label, i]
    return out


@lru_cache(maxsize=512)
def _neighbours(activation: Activation, aim: Aim, step: int, reach: float) -> tuple[_Exact, _Exact, float, bool]:
    """The tables of this step and the next, on one grid; its span; and whether that is a period."""
    period = allowed_set(activation, 1).period or math.inf
    span = min(period, 2 * reach)
    width = math.sqrt(math.exp(step / _VARIANCES_PER_E_FOLD) + aim.channel.blur)  # of an edge, as the channel sees it
    wanted = min(max(_CELLS_PER_SIGMA * span / width, _FEWEST_CELLS), _MOST_CELLS)
    cells = 2 ** math.ceil(math.log2(wanted))  # so that most steps share a table with the next
    aim = aim._replace(intercept=0.0)  # it only moves ω
    lower, upper = (_exact(activation, aim, each, span, cells) for each in (step, step + 1))
    return lower, upper, span, span == period


@lru_cache(maxsize=512)
def _exact(activation: Activation, aim: Aim, step: int, span: float, cells: int) -> _Exact:
    variance = math.exp(step / _VARIANCES_PER_E_FOLD)
    sigma = math.sqrt(variance)
    means = np.arange(-cells // 2, cells // 2 + 1, dtype=np.float64) * (span / cells)
    sets = [aim.working_set(activation, label, sigma) for label in (-1, 1)]
    values = np.stack([aim.channel.kernel(allowed, means, sigma).slope for allowed in sets])
    largest = max(float(np.abs(values).max()), 1e-200)
    return _Exact(variance, values / largest, largest)
