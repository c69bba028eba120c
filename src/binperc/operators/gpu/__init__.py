"""The operator on an NVIDIA card. Only what reads the matrix runs there, and all of it in integers."""
