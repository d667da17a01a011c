"""`ravi login`, `ravi logout` and `ravi whoami`."""
