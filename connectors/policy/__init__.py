"""The decisions, as pure functions. Nothing here imports Django."""
