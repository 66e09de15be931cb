"""One module for each workload.

Each has `measure(quick)`, which yields figures, and sets `ONCE` if `--repeat` should pass it by.
"""
