"""Removing a machine and handing it over, which reach into every layer."""
