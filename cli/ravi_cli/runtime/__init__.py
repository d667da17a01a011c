"""Running agents on this machine: the daemon, its sandbox, chat channels and stored state."""
