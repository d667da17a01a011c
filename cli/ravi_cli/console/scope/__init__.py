"""Decides which project a command works in. Commands call `resolution.resolve`."""
