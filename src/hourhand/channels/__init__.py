"""Sending a message to the outside."""
