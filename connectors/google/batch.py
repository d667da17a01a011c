"""Several of the client's GET requests in one round trip.

The client's BatchHttpRequest is not used: it cannot handle a part's 401 without holding credentials
and refreshing them itself, and its MIME round trip costs more than the rest of a search.
"""

import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlsplit

import httplib2
from googleapiclient.http import HttpRequest

from connectors.google.failures import Failure
from connectors.google.services import api
from connectors.google.transport import Http

_BOUNDARY = "ravi_batch"  # Cannot begin a line of a part, since a URL has no line break.
_REPLY_BOUNDARY = re.compile(r'boundary="?([^";]+)')
_PART = re.compile(
    rb"content-id: *<response-(\d+)>.*?\r?\n\r?\nHTTP/\S+ (\d{3})(.*?)(?:\r?\n\r?\n|\Z)",
    re.IGNORECASE | re.DOTALL,
)
_RETRY_AFTER = re.compile(rb"\nretry-after:([^\r\n]*)", re.IGNORECASE)
_OK = httplib2.Response({"status": "200"})


def _part(number: int, request: HttpRequest) -> str:
    """Return one request as a part of a multipart batch."""
    url = urlsplit(request.uri)
    head = f"--{_BOUNDARY}\r\nContent-Type: application/http\r\nContent-ID: <{number}>\r\n\r\n"
    return f"{head}GET {url.path}?{url.query} HTTP/1.1\r\n\r\n\r\n"


def execute(requests: Sequence[HttpRequest], http: Http) -> list[Any]:
    """Send the requests as one batch, and return each one's answer or Failure in the order of the requests."""
    body = "".join(_part(number, request) for number, request in enumerate(requests)) + f"--{_BOUNDARY}--\r\n"
    headers = {
        "content-type": f"multipart/mixed; boundary={_BOUNDARY}",
        "accept-encoding": "gzip",
        "user-agent": requests[0].headers["user-agent"],
    }
    reply, content = http.request(api().gmail_batch_url, "POST", body, headers)
    boundary = _REPLY_BOUNDARY.search(reply.get("content-type", ""))
    if reply.status != 200 or not boundary:
        # A 404 for the batch itself does not mean that its messages are missing.
        status = reply.status if reply.status not in {200, 404} else 0
        return [Failure.of(status, content, reply.get("retry-after", ""))] * len(requests)

    answers: list[Any] = [Failure()] * len(requests)
    for part in (b"\n" + content).split(b"\n--" + boundary[1].encode()):
        found = _PART.search(part)
        if not found or (number := int(found[1])) >= len(requests):
            continue
        status, payload = int(found[2]), part[found.end() :]
        if status < 300:
            answers[number] = requests[number].postproc(_OK, payload.strip() or b"{}")
        else:
            wait = _RETRY_AFTER.search(found[3])
            answers[number] = Failure.of(status, payload, wait[1].decode("latin-1") if wait else "")
    return answers
