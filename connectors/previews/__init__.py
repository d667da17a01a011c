"""What the approval page adds to a tool's preview: hints about a write, and the mail behind a request."""
