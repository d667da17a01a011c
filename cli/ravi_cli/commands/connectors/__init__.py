"""`ravi connectors`: the connected accounts, and whose account an agent uses."""
