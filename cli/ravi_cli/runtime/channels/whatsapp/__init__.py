"""The WhatsApp channel, through Meta's Cloud API.

- `channel`: puts the parts together.
- `webhook`, `events`: receive Meta's posts, and read the messages and bounces in them.
- `outbox`: sends answers, and handles their bounces and the 24-hour window.
- `graph`: the calls to Meta's Graph API, and their errors.
"""

from ravi_cli.runtime.channels.whatsapp.channel import connect

__all__ = ["connect"]
