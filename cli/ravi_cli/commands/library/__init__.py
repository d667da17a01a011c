"""`ravi skills`, `ravi themes` and `ravi widgets`. `ravi agents` reuses some of their commands."""
