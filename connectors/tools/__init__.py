"""The tools, each declared once, and how their settings are stored."""
