"""Hourhand beside its references. See docs/performance.md."""
