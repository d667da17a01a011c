"""WhatsApp, through Meta's Cloud API."""

from cli.channels.whatsapp.channel import connect

__all__ = ["connect"]
