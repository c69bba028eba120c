"""Thresholds with proofs, in ball arithmetic. docs/certificates.md has the proofs, and names their parts."""
