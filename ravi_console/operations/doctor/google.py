"""The Google client, tried by the process that holds its secret."""

from collections.abc import Iterator

from django.conf import settings

from ravi_console.core.tasks import call
from ravi_console.operations import tasks
from ravi_console.operations.doctor.findings import Finding

_CHECK = "Google client"


def client() -> Iterator[Finding]:
    if settings.FLEET:
        fix = "Set GOOGLE_CLIENT_ID on every process, and GOOGLE_CLIENT_SECRET on the workers."
    elif settings.GOOGLE_CLIENT_ID or settings.GOOGLE_CLIENT_SECRET:
        fix = "Set both GOOGLE_CLIENT_ID and GOOGLE_CLIENT_SECRET, from the client's page at Google."
    else:
        fix = f"Sign in at {settings.CONSOLE_URL} as an owner of its first organization, and upload the client's JSON."
    match call(tasks.try_google_client):
        case "accepted":
            yield Finding(_CHECK, "ok", "Google accepts its id and secret.")
        case "missing":
            yield Finding(_CHECK, "failed", "None is set, so no account can be connected.", fix)
        case "rejected":
            yield Finding(_CHECK, "failed", "Google rejects its id or secret.", fix)
        case _:
            google = settings.GOOGLE_URL or "https://oauth2.googleapis.com"
            fix = f"Let the {'workers' if settings.FLEET else 'Console'} reach {google}; check HTTPS_PROXY."
            yield Finding(_CHECK, "failed", "Google's token endpoint gave no usable answer.", fix)
