"""HTML mail: the text that a person would see in it, and cleaning it before it is sent."""
