"""Many solver runs, and their statistics."""
