"""`ravi agents`: this machine's agents, other machines' agents, and agent definitions in the Library."""
