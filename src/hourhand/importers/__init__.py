"""Reading other schedulers' files."""
