"""The `ravi` command. It reaches the Console over HTTP and imports no server code."""
