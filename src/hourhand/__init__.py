"""Hourhand: a self-hosted scheduler for AI agents."""
