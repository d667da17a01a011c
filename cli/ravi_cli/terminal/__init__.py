"""Talking to the person: options, prompts and output."""
