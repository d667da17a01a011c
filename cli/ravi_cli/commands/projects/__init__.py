"""`ravi projects`, and `ravi cloud scope`, which chooses the default project."""
