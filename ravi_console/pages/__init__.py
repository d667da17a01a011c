"""The pages that belong to no one app: home, first-run set-up, and errors."""
