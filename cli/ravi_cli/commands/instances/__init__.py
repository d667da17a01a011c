"""`ravi instances`: the Slack apps and WhatsApp numbers that this machine's daemon serves."""
