"""Which project a command works in. Other commands call `resolution.resolve`."""
