"""Runs one program where it sees only what it was given and reaches only what was listed."""
