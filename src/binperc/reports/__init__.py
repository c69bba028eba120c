"""Whole jobs: compute, draw, save."""
