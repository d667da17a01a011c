"""The Console's pages for accounts, rules and limits."""
