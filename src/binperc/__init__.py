"""Thresholds and fast solvers for the binary perceptron, for any activation.

The names in `__all__` are the public interface. Each loads its module on first use.
"""

import lazy_loader

__version__ = "0.3.0"

# The names and their modules are listed once, in __init__.pyi, where type checkers find them too.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
