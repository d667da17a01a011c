"""WhatsApp, through Meta's Cloud API."""

from ravi_cli.runtime.channels.whatsapp.channel import connect

__all__ = ["connect"]
