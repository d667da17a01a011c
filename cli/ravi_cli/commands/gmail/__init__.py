"""`ravi gmail`: reading and writing mail."""
