"""Talking to the Console: logins, HTTP requests and their errors."""
