"""What every package needs: array types, checks of arguments, compilation, threads and progress."""
