"""MCP for local clients: the stdio relay, and the settings that start it.

It avoids the MCP SDK, which is slow to import.
"""
