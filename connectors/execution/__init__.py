"""Running a tool call: approval, the ledger, and the tasks that reach Google."""
