"""A tool call, once the executor has picked its account."""
