"""The endpoints for monitoring: `/healthz`, and `/metrics` for Prometheus."""

import hmac
from collections.abc import Iterator
from contextlib import suppress

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.db import Error as DatabaseError
from django.db import connection
from django.db.models import Count
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_safe
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from redis import RedisError

from agents_directory.turns.authentication import bearer_in
from approvals.models import pending
from connectors.models import Connection, Write
from ravi_console.core import fleet, tasks


def _database_answers() -> bool:
    try:
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1")
    except DatabaseError:
        return False
    return True


@login_not_required
@require_safe
def health(request: HttpRequest) -> HttpResponse:
    """Answer 200 if the database and, in a fleet, Redis can be reached.

    That holds without workers too: pages and approvals still work, and no other web process would do better.
    """
    if not _database_answers():
        return JsonResponse({"status": "database unavailable"}, status=503)
    if not settings.FLEET:
        return JsonResponse({"status": "ok"})
    try:
        return JsonResponse({"status": "ok", "workers": len(fleet.members("worker"))})
    except RedisError:
        return JsonResponse({"status": "broker unavailable"}, status=503)


def _gauge(name: str, about: str, label: str, values: dict[str, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(name, about, labels=[label])
    for key, value in values.items():
        gauge.add_metric([key], value)
    return gauge


class _Shared(Collector):
    """Metrics of the whole install, which are the same from every web process.

    A metric is left out while its source is down, so that the rest still arrive.
    """

    def collect(self) -> Iterator[GaugeMetricFamily]:
        with suppress(DatabaseError):
            unsettled = Write.objects.filter(due_at__isnull=False).values_list("state").annotate(Count("pk"))
            states = dict.fromkeys(["queued", "claimed", "unknown"], 0) | dict(unsettled)
            yield _gauge(
                "ravi_sends_unsettled", "Sends in flight, or unknown and still looked for.", "state", states
            )
            statuses = dict(Connection.objects.values_list("status").annotate(Count("pk")))
            yield _gauge("ravi_connections", "Connections.", "status", statuses)
            waiting = pending().count()
            yield GaugeMetricFamily("ravi_approvals_pending", "Approvals waiting for a person.", waiting)
        if settings.FLEET:
            with suppress(RedisError):
                alive = {role: len(fleet.members(role)) for role in ("worker", "beat")}
                yield _gauge("ravi_processes", "Live workers and beats.", "role", alive)
                queued = {queue: fleet.redis().llen(queue) for queue in (tasks.CALLS, tasks.SWEEPS)}
                yield _gauge("ravi_queue_length", "Messages that no worker has taken.", "queue", queued)


_SHARED = CollectorRegistry()
_SHARED.register(_Shared())


@login_not_required
@require_safe
def metrics(request: HttpRequest) -> HttpResponse:
    if not settings.METRICS_TOKEN:
        raise Http404
    given = bearer_in(request.headers.get("Authorization", ""))
    if not hmac.compare_digest(given.encode(), settings.METRICS_TOKEN.encode()):
        return HttpResponse(status=401, headers={"WWW-Authenticate": "Bearer"})
    return HttpResponse(generate_latest() + generate_latest(_SHARED), content_type=CONTENT_TYPE_LATEST)
