"""The routes for deciding drafts together and for notifications. The decision page's are in `connectors.urls`."""

from django.urls import path

import ravi_console.core.urls  # noqa: F401
from approvals import views
from approvals.notifications import views as notifications

urlpatterns = [
    path("approvals/drafts", views.decide_drafts, name="approve_together"),
    path("notifications", notifications.overview, name="notifications"),
    path("notifications/devices", notifications.add_device, name="add_device"),
    path("notifications/devices/<id:device_id>", notifications.device, name="notified_device"),
    path("notifications/email", notifications.email, name="notification_email"),
    path("service-worker.js", notifications.service_worker, name="service_worker"),
]
