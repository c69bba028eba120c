"""Arguments that the theory's calls share."""

from binperc.support import checks

LARGEST_ALPHA = 1e12  # far past any threshold in range, and α·G_E can't overflow


def checked_method(method: str) -> str:
    return checks.choice("method", method, ("rs", "annealed"))


def checked_alpha(alpha: float) -> float:
    return checks.real("alpha", alpha, low=0, high=LARGEST_ALPHA)
