"""MCP: an adapter to the executor, and the OAuth grants that let assistants use it."""
