"""Who gets what from these routes."""

ROUTES = {}


def things(mia, console):
    return {}
