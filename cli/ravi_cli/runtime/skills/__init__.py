"""The Library skills that this machine's agents load: which agent gets which, and the copies on disk."""
