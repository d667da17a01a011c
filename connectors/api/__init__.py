"""The REST API for tools and connections."""
