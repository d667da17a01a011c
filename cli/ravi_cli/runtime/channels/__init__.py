"""Where people write to agents."""
