"""The matrix of patterns: how it is held, and the few things that the verifier and the searches ask of it."""
