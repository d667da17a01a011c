"""The `ravi` command. It reaches the Console over HTTP and imports no server code."""

# Not read from installed metadata, because two distributions carry this package: ravi-cli and ravi-console.
__version__ = "0.2.0"
