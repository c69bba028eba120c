from .certificates.certificate import Certificate
from .certificates.certify import certify
from .certificates.check import check_certificate
from .errors import (
    BinpercError,
    ConvergenceError,
    DeviceError,
    InputError,
    NotProvedError,
    OutOfRangeError,
    TooLargeError,
    UnsupportedError,
)
from .experiments.finite_size import finite_size_capacity
from .experiments.protocol import fit_divergence, time_to_solution
from .experiments.stability import stability
from .experiments.statistics import half_success, success_rates
from .experiments.store import load_runs, merge_runs
from .experiments.sweep import sweep
from .experiments.trend import size_trend
from .files.export.formats import export_instance
from .files.instances import load_instance, save_instance
from .files.weights import load_weights, save_weights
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
from .model.collisions import verify_collision
from .model.drawing import random_instance
from .model.instance import Instance
from .model.resampling import resample
from .model.spec import activation
from .model.verifier import Verdict, margins, verify
from .reports.critical import critical_parameter
from .reports.diagram import plot_thresholds
from .reports.hardness import plot_path, plot_stability
from .reports.plots import plot_runs
from .reports.studies.study import study
from .reports.threshold_table import thresholds
from .results.curve import Curve
from .results.estimate import Estimate, Standing
from .solvers.collisions.find import find_collision
from .solvers.collisions.result import Collision
from .solvers.default import Cooling
from .solvers.exact.enumeration import count_solutions, list_solutions, overlap_histogram
from .solvers.focusing import FocusingAMP
from .solvers.geometry.flatness import flatness
from .solvers.geometry.local_entropy import local_entropy
from .solvers.geometry.paths import find_path
from .solvers.geometry.sampling import sample_solutions
from .solvers.local_search.annealing import ReplicatedAnnealing, SimulatedAnnealing
from .solvers.local_search.sbpi import SBPI
from .solvers.online import Online
from .solvers.reinforced import AMP, RAMP, RateSearch
from .solvers.solution import Solution, Status
from .solvers.solve import solve
from .theory.collisions.gap import collision_gap
from .theory.collisions.threshold import collision_threshold
from .theory.lifting.algorithmic_limit import algorithmic_limit
from .theory.lifting.capacity import lifted_capacity
from .theory.lifting.ground_state import ground_state
from .theory.lifting.ladder import Ladder, lifted_gap, lifting_ladder
from .theory.overlap_gap.clone_curves import clique_entropy, clone_entropy, forbidden_overlaps
from .theory.overlap_gap.gap import overlap_gap
from .theory.overlap_gap.small_delta import small_delta_gap
from .theory.planted.bias import teacher_bias
from .theory.planted.evolution import FixedPoint, fixed_points, potential, state_evolution
from .theory.planted.franz_parisi import franz_parisi
from .theory.planted.generalization import generalization_error
from .theory.planted.hermite import Hermite, hermite_coefficients
from .theory.planted.recovery import recovery_threshold
from .theory.planted.teacher import teacher_threshold
from .theory.storage.capacity import capacity
from .theory.storage.entropies import entropy, second_moment
from .theory.storage.minimum_errors import minimum_errors

__version__: str

__all__ = [
    "AMP",
    "RAMP",
    "SBPI",
    "Activation",
    "BinpercError",
    "Certificate",
    "Collision",
    "ConvergenceError",
    "Cooling",
    "Curve",
    "DeviceError",
    "Estimate",
    "FixedPoint",
    "FocusingAMP",
    "Hermite",
    "InputError",
    "Instance",
    "Ladder",
    "NotProvedError",
    "Online",
    "OutOfRangeError",
    "RateSearch",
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
    "algorithmic_limit",
    "capacity",
    "certify",
    "check_certificate",
    "clique_entropy",
    "clone_entropy",
    "collision_gap",
    "collision_threshold",
    "count_solutions",
    "critical_parameter",
    "entropy",
    "export_instance",
    "find_collision",
    "find_path",
    "finite_size_capacity",
    "fit_divergence",
    "fixed_points",
    "flatness",
    "forbidden_overlaps",
    "franz_parisi",
    "generalization_error",
    "ground_state",
    "half_success",
    "hermite_coefficients",
    "lifted_capacity",
    "lifted_gap",
    "lifting_ladder",
    "list_solutions",
    "load_instance",
    "load_runs",
    "load_weights",
    "local_entropy",
    "margins",
    "merge_runs",
    "minimum_errors",
    "overlap_gap",
    "overlap_histogram",
    "plot_path",
    "plot_runs",
    "plot_stability",
    "plot_thresholds",
    "potential",
    "random_instance",
    "recovery_threshold",
    "resample",
    "sample_solutions",
    "save_instance",
    "save_weights",
    "second_moment",
    "size_trend",
    "small_delta_gap",
    "solve",
    "stability",
    "state_evolution",
    "study",
    "success_rates",
    "sweep",
    "teacher_bias",
    "teacher_threshold",
    "thresholds",
    "time_to_solution",
    "verify",
    "verify_collision",
]
