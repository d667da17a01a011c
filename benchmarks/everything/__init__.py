"""Every page, API route and command, in an organization of a usual size and in one ten times as large."""
