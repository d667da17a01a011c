"""`ravi daemon`: holds the login, and runs each turn of an agent in a sandbox."""
