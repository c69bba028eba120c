"""What every schedule of message passing asks of an iteration, and the choice between the two."""

from typing import Literal, Protocol

from binperc.model.arrays import Floats
from binperc.solvers.float_iteration import FloatIteration
from binperc.solvers.int8_iteration import Int8Iteration
from binperc.solvers.quantized import even_scale, quantize
from binperc.solvers.run import Run
from binperc.solvers.vector import available_backends

Precision = Literal["auto", "int8", "float"]
PRECISIONS: tuple[Precision, ...] = ("auto", "int8", "float")

LARGEST_FIELD = 1e6  # reinforcement would take h to infinity


class Iteration(Protocol):
    """With A = X/√N and I the kernel of a row's label (Benedetti et al. 2025, appendix I, corrected):

    V = A²(1 − m²),  ω = A m − V g_previous,  g = ∂ω log I(ω, √V),  Λ = −(A²)ᵀ g′,  u = Λ m + Aᵀ g
    """

    precision: str

    def cavity_fields(self, m: Floats, caution: float = 0.0) -> Floats:
        """u for the magnetizations m. The allowed sets are shrunk by caution·√V."""

    def reset(self) -> None:
        """Forget g, to begin again."""


def prepare_iteration(run: Run, precision: Precision) -> Iteration:
    instance, threads = run.instance, run.threads
    scale, is_even = even_scale(instance)
    iteration: Iteration
    if precision == "int8" or (precision == "auto" and is_even):
        matrix = quantize(instance, scale, threads, run.check_time)
        iteration = Int8Iteration(instance, matrix, threads, available_backends()[0])
    else:
        iteration = FloatIteration(instance, scale, threads)
    run.precision = iteration.precision
    return iteration
