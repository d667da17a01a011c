"""The commands, with a module or a package for each noun.

In a package, `group.py` declares the click group and its everyday commands. The other modules are imported
only when one of their commands runs, which keeps `ravi` quick to start.
"""
