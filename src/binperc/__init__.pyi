from .errors import (
    BinpercError,
    ConvergenceError,
    InputError,
    OutOfRangeError,
    TooLargeError,
    UnsupportedError,
)
from .model.activations import (
    Activation,
    ReversedWedge,
    Sign,
    SquareWave,
    Steps,
    Symmetric,
    TruncatedSquareWave,
    UFunction,
)
from .model.ensembles import random_instance
from .model.instance import Instance
from .model.spec import activation
from .model.verifier import Verdict, verify
from .solvers.annealing import ReplicatedAnnealing, SimulatedAnnealing
from .solvers.cooling import Cooling
from .solvers.reinforced import AMP, RAMP
from .solvers.sbpi import SBPI
from .solvers.solution import Solution, Status
from .solvers.solve import solve
from .theory.bias import teacher_bias
from .theory.capacity import capacity
from .theory.clone_curves import clique_entropy, clone_entropy, forbidden_overlaps
from .theory.curve import Curve
from .theory.entropies import entropy, second_moment
from .theory.estimate import Estimate, Standing
from .theory.evolution import FixedPoint, fixed_points, potential, state_evolution
from .theory.gap import overlap_gap
from .theory.ground import ground_state
from .theory.hermite import Hermite, hermite_coefficients
from .theory.ladder import Ladder, lifted_gap, lifting_ladder
from .theory.lifted import lifted_capacity
from .theory.recovery import recovery_threshold
from .theory.small_delta import small_delta_gap
from .theory.teacher import teacher_threshold

__version__: str

__all__ = [
    "AMP",
    "RAMP",
    "SBPI",
    "Activation",
    "BinpercError",
    "ConvergenceError",
    "Cooling",
    "Curve",
    "Estimate",
    "FixedPoint",
    "Hermite",
    "InputError",
    "Instance",
    "Ladder",
    "OutOfRangeError",
    "ReplicatedAnnealing",
    "ReversedWedge",
    "Sign",
    "SimulatedAnnealing",
    "Solution",
    "SquareWave",
    "Standing",
    "Status",
    "Steps",
    "Symmetric",
    "TooLargeError",
    "TruncatedSquareWave",
    "UFunction",
    "UnsupportedError",
    "Verdict",
    "activation",
    "capacity",
    "clique_entropy",
    "clone_entropy",
    "entropy",
    "fixed_points",
    "forbidden_overlaps",
    "ground_state",
    "hermite_coefficients",
    "lifted_capacity",
    "lifted_gap",
    "lifting_ladder",
    "overlap_gap",
    "potential",
    "random_instance",
    "recovery_threshold",
    "second_moment",
    "small_delta_gap",
    "solve",
    "state_evolution",
    "teacher_bias",
    "teacher_threshold",
    "verify",
]
