"""Activations, the Gaussian kernel, instances and the verifier."""
