"""Arguments that the theory's calls share."""

from binperc.errors import UnsupportedError
from binperc.support import checks
from binperc.theory.replica.constraints import Constraints

LARGEST_ALPHA = 1e12  # far past any threshold in range, and α·G_E can't overflow
METHOD_NAMES = {"rs": "RS", "annealed": "annealed"}


def checked_method(method: str, constraints: Constraints) -> str:
    method = checks.choice("method", method, METHOD_NAMES)
    if method == "annealed" and constraints.ensemble.is_noisy:
        raise UnsupportedError("the annealed method counts exact solutions, and noise leaves none: use method='rs'")
    if method == "annealed" and constraints.planted:
        constraints.ensemble.weights.require_binary("the annealed method with a teacher")
    return method


def checked_alpha(alpha: float) -> float:
    return checks.real("alpha", alpha, low=0, high=LARGEST_ALPHA)
