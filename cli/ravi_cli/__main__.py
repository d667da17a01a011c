"""Runs `ravi` as `python -m ravi_cli`, which is how the daemon is started in the background."""

from ravi_cli.main import main

main()
