"""What an approval page shows of an action."""

from typing import Any

from connectors.mail.addresses import Address
from connectors.mail.compose import Outgoing
from connectors.mail.html.to_text import html_to_text
from connectors.models import Connection
from connectors.tools.base import Parameters, WriteTool

_PARAMETER_TITLES = {
    "q": "Search",
    "labelIds": "Labels",
    "id": "Id",
    "maxResults": "At most",
    "timeMin": "From",
    "timeMax": "Until",
    "timeZone": "Time zone",
    "calendarIds": "Calendars",
    "format": "Format",
    "offset": "From character",
    "maxChars": "Characters",
    "pageToken": "Page",
}


def title_of(tool: WriteTool, mail: Outgoing, *, again: bool) -> str:
    count = len(mail.to) + len(mail.cc) + len(mail.bcc)
    title = f"{tool.act} to {count} {'person' if count == 1 else 'people'}"
    return f"Send again: {title.removeprefix('Send ')}" if again else title


def of_mail(mail: Outgoing, sender: Address, *, draft: bool) -> dict[str, Any]:
    """Everything that will be sent. The approval's digest is taken over this."""
    fields = (("To", mail.to), ("Cc", mail.cc), ("Bcc", mail.bcc))
    return {
        "draft": draft,
        "sender": {"name": sender.name, "email": sender.email},
        "recipients": [
            [title, [[address.name, address.email] for address in people]]
            for title, people in fields
            if people
        ],
        "subject": mail.subject,
        "in_reply_to": mail.in_reply_to,
        "body": mail.body,
        "html": mail.html,
        "html_text": mail.html and html_to_text(mail.html),
    }


def of_read(given: Parameters, connection: Connection) -> dict[str, Any]:
    values = given.model_dump(exclude_defaults=True)
    if "pageToken" in values:
        values["pageToken"] = "The next one"
    rows = [
        [_PARAMETER_TITLES.get(name, name), ", ".join(value) if isinstance(value, list) else str(value)]
        for name, value in values.items()
    ]
    return {"account": connection.email, "rows": rows}
