"""Builds the parts, and starts and stops them."""
