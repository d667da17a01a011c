"""`ravi-console doctor`: the checks, what they find, and the runner."""
