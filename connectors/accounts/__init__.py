"""Connecting, choosing, sharing and disconnecting Google accounts."""
