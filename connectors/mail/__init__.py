"""Addresses, outgoing mail and the reading of received mail. Pure functions, with no Django and no I/O."""
