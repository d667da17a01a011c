"""Times a real Console, over HTTP, against the practice Google. Run `make bench`."""
