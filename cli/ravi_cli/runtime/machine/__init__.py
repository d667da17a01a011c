"""What this machine keeps for its daemon: agents, settings, routes and sessions."""
