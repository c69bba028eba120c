"""Algorithms that search for weights, and their compiled kernels."""
