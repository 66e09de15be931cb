"""One module for each workload. Each has `measure(quick)`, which yields figures."""
