"""Thresholds at infinite N, from one nested Gaussian recursion."""
