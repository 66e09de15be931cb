"""The steps behind import, export and apply."""
