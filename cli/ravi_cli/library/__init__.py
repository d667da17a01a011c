"""The client of the Console's Library: naming, packing, reading, showing and submitting its items."""
