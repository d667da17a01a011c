"""Turns: who is asking an agent and who will see its answer, and what it has read on the way."""
