"""`ravi cron` and `ravi heartbeat`: the jobs that the daemon runs on a schedule."""
