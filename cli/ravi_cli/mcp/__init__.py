"""MCP for local clients: the stdio relay, and the settings that start it. The SDK is too slow to import."""
